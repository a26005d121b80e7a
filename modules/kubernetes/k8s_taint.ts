import { refuseBlankValue } from '../../src/families/kubernetes/arguments/blank.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { failureOf, reportOf } from '../../src/families/kubernetes/results.js'
import { taint } from '../../src/families/kubernetes/taints.js'
import { hasStatus } from '../../src/kube/object/errors.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'
import { textAt } from '../../src/values/json.js'

const EFFECTS: unknown[] = ['NoSchedule', 'PreferNoSchedule', 'NoExecute']

export default defineModule({
  name: 'k8s_taint',
  summary: "Add, update or remove a node's taints",
  notes: ['A taint is known by its key and effect. With no effect, it stands for every taint of that key.'],
  arguments: {
    name: { type: 'str', required: true, description: "The node's name." },
    taints: { type: 'list', elements: 'dict', required: true, description: 'Each has key, effect and perhaps value.' },
    state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Add them or remove them.' },
    replace: {
      type: 'bool',
      default: false,
      description: "With present: remove all other taints, but for those that mirror the node's conditions.",
    },
    ...CONNECTION_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { result: 'The node as the server has it.' },
  examples: `
- k8s_taint:
    name: worker-1
    taints: [{key: dedicated, value: gpu, effect: NoSchedule}]`,

  async run(args, ctx) {
    if (args.state === 'present' && args.replace && args.taints.length === 0)
      throw new InputError(
        "'taints' is blank, so replace would remove them all. To do that, list them with state: absent.",
      )
    // The server never sees a taint that is to be removed, so a typo in one would pass as nothing to do.
    for (const each of args.taints) {
      if (!textAt(each, 'key')) throw new InputError("Each taint needs a 'key', as text.")
      refuseBlankValue('effect', each.effect)
      if (each.effect && !EFFECTS.includes(each.effect))
        throw new InputError(`The effect of the taint ${textAt(each, 'key')} must be one of: ${EFFECTS.join(', ')}.`)
    }
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const node = { resource: await cluster.require('v1', 'Node'), name: args.name }
    try {
      const edit = args.state === 'absent' ? 'remove' : args.replace ? 'replace' : 'add'
      const change = await taint(cluster, node, edit, args.taints)
      return { ...reportOf([change]), result: change.after }
    } catch (error) {
      return {
        ...failureOf(node, error),
        ...(hasStatus(error, 404) && { msg: `Node '${node.name}' has not been found.` }),
      }
    }
  },
})
