import { refuseBlank } from '../../src/families/kubernetes/arguments/blank.js'
import { mustExist, select } from '../../src/families/kubernetes/select.js'
import { OC_ARGUMENTS, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { envelopeOfGet } from '../../src/families/openshift/oc/envelope.js'
import { resolveKind } from '../../src/families/openshift/oc/kinds.js'
import { runOcTask } from '../../src/families/openshift/oc/task.js'
import { targetOf } from '../../src/kube/object/resource.js'
import { defineModule } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import { withValue } from '../../src/values/json-edit.js'
import { objectAt, type JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  state: {
    type: 'str',
    default: 'present',
    choices: ['present', 'add', 'absent', 'list'],
    description: 'present removes every other label; add keeps them.',
  },
  kind: { type: 'str', default: 'node', description: 'node, pod, namespace, or any other kind.' },
  namespace: { type: 'str', description: "By default, the context's own." },
  name: { type: 'str', description: 'The one object to label.' },
  selector: { type: 'str', description: 'Or a label selector. list needs neither.' },
  labels: {
    type: 'list',
    elements: 'dict',
    description: 'Only list can do without them.',
    options: {
      key: { type: 'str', required: true, description: "The label's name." },
      value: { type: 'str', default: '', description: 'Its value. absent does not heed it.' },
    },
  },
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

const LABELS = ['metadata', 'labels']
/** The server puts this back on a Namespace at once. */
const OWN_NAME = 'kubernetes.io/metadata.name'

export default defineModule({
  name: 'oc_label',
  summary: 'Set, add, remove or read the labels of nodes, pods or other objects',
  arguments: ARGUMENTS,
  exclusive: [['name', 'selector']],
  supportsCheckMode: true,
  returns: ocReturns(
    'For list, {labels, item_count}, with one mapping in labels for each object. For present, {returncode, cmd, results} ' +
      'with that as results. For add and absent, {returncode, cmd, results} if something changed.',
  ),
  examples: `
- oc_label:
    state: add
    name: worker-1
    labels: [{key: zone, value: east}]`,

  run: (args, ctx) =>
    runOcTask(args, ctx, async task => {
      const { state, name } = args
      // To the server, a blank selector means every object.
      const selector = args.selector?.trim()
      if (state !== 'list' && !name && !selector)
        throw new InputError(`Param 'name' or 'selector' is required if state == '${state}'.`)
      if (state !== 'list' && !args.labels) throw new InputError(`Param 'labels' is required if state == '${state}'.`)
      if (state !== 'list') refuseBlank(ctx, 'state', 'kind')
      if (state === 'present' && args.labels?.length === 0)
        throw new InputError("'labels' is empty, so every label would go. Fill it in, or name them with state: absent.")
      const target = task.at(await resolveKind(task.cluster, args.kind), name)
      const { resource, namespace } = target
      if (state !== 'list' && !name && resource.namespaced) refuseBlank(ctx, 'namespace')
      const found = await select(task.cluster, resource, { name, namespace, labelSelector: selector })
      if (state === 'list') return summaryOf(name ? [found[0] ?? {}] : found)
      if (name && state !== 'absent') mustExist(target, found[0])

      const objects: JsonObject[] = []
      for (const object of found)
        objects.push(await task.updateObject(targetOf(resource, object), live => live && relabel(live, args)))
      if (state === 'present') return { ...envelopeOfGet(target, {}), results: summaryOf(objects) }
      return task.outcomeOf('label', args.kind, name)
    }),
})

function relabel(object: JsonObject, { state, labels = [] }: Arguments<typeof ARGUMENTS>): JsonObject {
  const given = new Map(labels.map(({ key, value }) => [key, value]))
  const stays = (key: string): boolean =>
    state === 'absent' ? !given.has(key) : state === 'add' || (key === OWN_NAME && object.kind === 'Namespace')
  const kept = Object.entries(objectAt(object, ...LABELS)).filter(([key]) => stays(key))
  const all = state === 'absent' ? kept : [...kept, ...given]
  return withValue(object, LABELS, all.length ? Object.fromEntries(all) : undefined)
}

const summaryOf = (objects: JsonObject[]): JsonObject => ({
  labels: objects.map(object => objectAt(object, ...LABELS)),
  item_count: objects.length,
})
