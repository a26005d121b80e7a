import { LOGIN_ARGUMENTS } from '../../src/families/gcp/login.js'
import { FILTER_ARGUMENTS, UNPROVEN, find } from '../../src/families/gcp/resource.js'
import { zoneScope } from '../../src/gcp/links.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'gcp_compute_instance_info',
  summary: 'List Compute Engine instances',
  notes: [UNPROVEN],
  arguments: {
    zone: { type: 'str', required: true, description: 'The zone to look in.' },
    ...FILTER_ARGUMENTS,
    ...LOGIN_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { resources: 'Those that pass the filters, as the API has them.' },
  examples: `
- gcp_compute_instance_info:
    zone: us-east1-b
    filters: [name = web]
    auth_kind: serviceaccount
    service_account_file: key.json
  register: found`,

  run: (args, ctx) => find(args, ctx, { scope: zoneScope(args.zone), collection: 'instances' }),
})
