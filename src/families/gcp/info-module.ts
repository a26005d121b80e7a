import { regionScope, zoneScope } from '../../gcp/links.js'
import { defineModule, type ModuleDefinition } from '../../module/define.js'
import type { ArgumentSchema } from '../../module/schema.js'
import { textAt, type JsonObject } from '../../values/json.js'
import { LOGIN_ARGUMENTS, connectionOf } from './login.js'
import { UNTESTED } from './resource.js'

const FILTER_ARGUMENTS = {
  filters: {
    type: 'list',
    elements: 'str',
    default: [],
    description: "Compute's filter expressions, such as name = web. All must hold.",
  },
} as const satisfies ArgumentSchema

const SCOPES = {
  zone: { example: 'us-east1-b', pathOf: zoneScope },
  region: { example: 'us-east1', pathOf: regionScope },
}

/** Defines gcp_compute_KIND_info. A kind that is not global takes its zone or region as an argument. */
export function defineInfoModule(kind: string, summary: string, scope?: keyof typeof SCOPES): ModuleDefinition {
  const place = scope && { [scope]: { type: 'str', required: true, description: `The ${scope} to look in.` } as const }
  return defineModule({
    name: `gcp_compute_${kind}_info`,
    summary,
    notes: [UNTESTED],
    arguments: { ...place, ...FILTER_ARGUMENTS, ...LOGIN_ARGUMENTS },
    supportsCheckMode: true,
    returns: { resources: 'Those that pass the filters, as the API has them.' },
    examples: `
- gcp_compute_${kind}_info:${scope ? `\n    ${scope}: ${SCOPES[scope].example}` : ''}
    filters: [name = web]
    auth_kind: serviceaccount
    service_account_file: key.json
  register: found`,

    async run(args, ctx) {
      const path = scope ? SCOPES[scope].pathOf(textAt(args as JsonObject, scope) ?? '') : 'global'
      const compute = await ctx.compute(connectionOf(args, ctx))
      const filters = args.filters.map(filter => filter.trim()).filter(Boolean)
      return {
        resources: await compute.list({ project: compute.project, scope: path, collection: `${kind}s` }, filters),
      }
    },
  })
}
