import { LOGIN_ARGUMENTS } from '../../src/families/gcp/login.js'
import { FILTER_ARGUMENTS, UNPROVEN, find } from '../../src/families/gcp/resource.js'
import { defineModule } from '../../src/module/define.js'

export default defineModule({
  name: 'gcp_compute_network_info',
  summary: 'List Compute Engine networks',
  notes: [UNPROVEN],
  arguments: { ...FILTER_ARGUMENTS, ...LOGIN_ARGUMENTS },
  supportsCheckMode: true,
  returns: { resources: 'Those that pass the filters, as the API has them.' },
  examples: `
- gcp_compute_network_info:
    filters: [name = web]
    auth_kind: serviceaccount
    service_account_file: key.json
  register: found`,

  run: (args, ctx) => find(args, ctx, { scope: 'global', collection: 'networks' }),
})
