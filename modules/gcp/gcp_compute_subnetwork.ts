import { LOGIN_ARGUMENTS } from '../../src/families/gcp/login.js'
import { EMPTY_ARGUMENT, REFERENCE, RESOURCE_ARGUMENTS, UNTESTED, manage } from '../../src/families/gcp/resource.js'
import { desiredSubnetwork } from '../../src/gcp/kinds/subnetwork.js'
import { regionScope } from '../../src/gcp/links.js'
import { defineModule } from '../../src/module/define.js'
import type { ArgumentSchema } from '../../src/module/schema.js'

const FIELDS = {
  network: { type: 'raw', description: `${REFERENCE} Needed to create it, and fixed then.` },
  ip_cidr_range: { type: 'str', description: 'Needed to create it. Later it can only grow.' },
  description: { type: 'str', description: 'Fixed at creation.' },
  secondary_ip_ranges: {
    type: 'list',
    elements: 'dict',
    description: 'All its ranges for alias addresses.',
    options: {
      range_name: { type: 'str', required: true, description: 'Unique in the subnetwork.' },
      ip_cidr_range: { type: 'str', required: true, description: 'Fixed once the range exists.' },
    },
  },
  private_ip_google_access: {
    type: 'bool',
    description: "Let instances with no external address reach Google's APIs.",
  },
  private_ipv6_google_access: { type: 'str', description: 'The same for IPv6, such as DISABLE_GOOGLE_ACCESS.' },
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'gcp_compute_subnetwork',
  summary: 'Manage a Compute Engine subnetwork',
  notes: [UNTESTED],
  arguments: {
    ...RESOURCE_ARGUMENTS,
    region: { type: 'str', required: true, description: 'Such as us-east1.' },
    ...FIELDS,
    ...EMPTY_ARGUMENT,
    ...LOGIN_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { selfLink: "Its URL. The subnetwork's other fields stand beside it, under the API's names." },
  examples: `
- gcp_compute_subnetwork:
    name: shop-east
    region: us-east1
    network: '{{ network }}'
    ip_cidr_range: 10.0.0.0/24
    auth_kind: serviceaccount
    service_account_file: key.json
  register: subnetwork`,

  run: (args, ctx) =>
    manage(args, ctx, {
      scope: regionScope(args.region),
      collection: 'subnetworks',
      fields: FIELDS,
      skipsEmpty: !args.empty_removes,
      desired: desiredSubnetwork,
    }),
})
