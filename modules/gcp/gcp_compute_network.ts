import { LOGIN_ARGUMENTS } from '../../src/families/gcp/login.js'
import { RESOURCE_ARGUMENTS, UNTESTED, manage } from '../../src/families/gcp/resource.js'
import { desiredNetwork } from '../../src/gcp/kinds/network.js'
import { defineModule } from '../../src/module/define.js'
import type { ArgumentSchema } from '../../src/module/schema.js'

const FIELDS = {
  description: { type: 'str', description: 'Fixed at creation.' },
  auto_create_subnetworks: {
    type: 'bool',
    description: 'Have a subnetwork in each region. It can be turned off later, but not on.',
  },
  routing_config: {
    type: 'dict',
    description: 'How far Cloud Routers advertise routes.',
    options: {
      routing_mode: { type: 'str', required: true, choices: ['REGIONAL', 'GLOBAL'], description: 'Their reach.' },
    },
  },
  mtu: { type: 'int', description: 'In bytes. Fixed at creation.' },
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'gcp_compute_network',
  summary: 'Manage a Compute Engine VPC network',
  notes: [UNTESTED],
  arguments: { ...RESOURCE_ARGUMENTS, ...FIELDS, ...LOGIN_ARGUMENTS },
  supportsCheckMode: true,
  returns: { selfLink: "Its URL. The network's other fields stand beside it, under the API's names." },
  examples: `
- gcp_compute_network:
    name: shop
    auto_create_subnetworks: false
    auth_kind: serviceaccount
    service_account_file: key.json
  register: network`,

  run: (args, ctx) =>
    manage(args, ctx, { scope: 'global', collection: 'networks', fields: FIELDS, desired: desiredNetwork }),
})
