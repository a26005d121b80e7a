import { LOGIN_ARGUMENTS } from '../../src/families/gcp/login.js'
import { REFERENCE, RESOURCE_ARGUMENTS, UNTESTED, manage } from '../../src/families/gcp/resource.js'
import { desiredFirewall } from '../../src/gcp/kinds/firewall.js'
import { defineModule } from '../../src/module/define.js'
import type { ArgumentSchema } from '../../src/module/schema.js'

const TRAFFIC = {
  ip_protocol: { type: 'str', required: true, description: 'tcp, udp, icmp, esp, ah, sctp, ipip, all, or a number.' },
  ports: { type: 'list', elements: 'str', description: 'Ports and ranges such as 8000-8080. All, if left out.' },
} as const satisfies ArgumentSchema

const FIELDS = {
  network: { type: 'raw', description: `${REFERENCE} Fixed at creation, where it defaults to the network 'default'.` },
  allowed: { type: 'list', elements: 'dict', options: TRAFFIC, description: 'The traffic to let through.' },
  denied: { type: 'list', elements: 'dict', options: TRAFFIC, description: 'The traffic to block.' },
  direction: { type: 'str', choices: ['INGRESS', 'EGRESS'], description: 'Fixed at creation; INGRESS by default.' },
  priority: { type: 'int', default: 1000, description: 'From 0, which wins, to 65535.' },
  disabled: { type: 'bool', description: 'Keep the rule, but do not enforce it.' },
  description: { type: 'str', description: 'Free text.' },
  source_ranges: { type: 'list', elements: 'str', description: 'The addresses that traffic comes from.' },
  source_tags: { type: 'list', elements: 'str', description: 'The tags of the instances that it comes from.' },
  source_service_accounts: {
    type: 'list',
    elements: 'str',
    description: 'The accounts of the instances that it comes from.',
  },
  destination_ranges: { type: 'list', elements: 'str', description: 'The addresses that traffic goes to.' },
  target_tags: { type: 'list', elements: 'str', description: 'Apply only to instances with one of these tags.' },
  target_service_accounts: {
    type: 'list',
    elements: 'str',
    description: 'Apply only to instances that run as one of these.',
  },
  log_config: {
    type: 'dict',
    description: 'Logging of the connections that match.',
    options: {
      enable: { type: 'bool', description: 'Whether to log.' },
      metadata: { type: 'str', choices: ['INCLUDE_ALL_METADATA', 'EXCLUDE_ALL_METADATA'], description: 'How much.' },
    },
  },
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'gcp_compute_firewall',
  summary: 'Manage a Compute Engine firewall rule',
  notes: [UNTESTED],
  arguments: { ...RESOURCE_ARGUMENTS, ...FIELDS, ...LOGIN_ARGUMENTS },
  supportsCheckMode: true,
  returns: { selfLink: "Its URL. The rule's other fields stand beside it, under the API's names." },
  examples: `
- gcp_compute_firewall:
    name: shop-web
    network: '{{ network }}'
    allowed: [{ip_protocol: tcp, ports: [80, 443]}]
    source_ranges: [0.0.0.0/0]
    target_tags: [web]
    auth_kind: serviceaccount
    service_account_file: key.json`,

  run: (args, ctx) =>
    manage(args, ctx, {
      scope: 'global',
      collection: 'firewalls',
      fields: FIELDS,
      desired: (fields, target) => desiredFirewall(fields, target, message => ctx.warn(message)),
    }),
})
