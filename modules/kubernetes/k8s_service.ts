import { CONNECTION_ARGUMENTS } from '../../src/families/kubernetes/arguments/connection.js'
import { SOLE_DEFINITION_ARGUMENTS, soleDefinitionOf } from '../../src/families/kubernetes/manifest-sources.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'
import { objectAt, textAt } from '../../src/values/json.js'

export default defineModule({
  name: 'k8s_service',
  summary: 'Create, update or delete a Service',
  notes: ['An argument wins over the same field in a definition. A field that neither gives is left as it is.'],
  arguments: {
    name: { type: 'str', required: true, description: "The Service's name." },
    namespace: { type: 'str', required: true, description: "The Service's namespace." },
    state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Whether it is to exist.' },
    type: {
      type: 'str',
      choices: ['NodePort', 'ClusterIP', 'LoadBalancer', 'ExternalName'],
      description: 'How it is exposed.',
    },
    ports: { type: 'list', elements: 'dict', description: 'Its spec.ports.' },
    selector: { type: 'dict', description: 'The labels of the pods behind it.' },
    ...SOLE_DEFINITION_ARGUMENTS,
    apply: {
      type: 'bool',
      default: false,
      description: 'Also remove what the last apply set and this one leaves out.',
    },
    force: { type: 'bool', default: false, description: 'Replace an existing Service whole. It is not deleted.' },
    merge_type: {
      type: 'list',
      elements: 'str',
      choices: ['json', 'merge', 'strategic-merge'],
      description: 'The kinds of patch to try, in order. For json, use k8s_json_patch.',
    },
    ...CONNECTION_ARGUMENTS,
  },
  exclusive: [['resource_definition', 'src']],
  supportsCheckMode: true,
  returns: { result: 'The Service as the server has it.', method: 'create, update, apply, replace or delete.' },
  examples: `
- k8s_service:
    namespace: shop
    name: web
    selector: {app: web}
    ports: [{port: 80, targetPort: 8080}]`,

  async run(args, ctx) {
    const { name, namespace, type, ports, selector, resource_definition, src, apply, merge_type, ...rest } = args
    if (merge_type?.includes('json')) throw new InputError('merge_type json is not supported. Use k8s_json_patch.')
    const given = await soleDefinitionOf({ resource_definition, src }, ctx)
    const kind = textAt(given, 'kind') ?? 'Service'
    if (kind.toLowerCase() !== 'service') throw new InputError(`The definition is a ${kind}, not a Service. Use k8s.`)

    const spec = objectAt(given, 'spec')
    const definition = {
      ...given,
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { ...objectAt(given, 'metadata'), name, namespace },
      spec: {
        ...spec,
        type: type ?? spec.type,
        ports: ports ?? spec.ports,
        selector: selector ? { ...objectAt(spec, 'selector'), ...selector } : spec.selector,
      },
    }
    // An apply has its own way of merging, and k8s would refuse the pair.
    return ctx.invoke('k8s', { ...rest, definition, ...(apply ? { apply } : { merge_type }) })
  },
})
