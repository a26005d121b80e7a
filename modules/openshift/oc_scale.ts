import { scale } from '../../src/families/kubernetes/scale.js'
import { OC_ARGUMENTS, OC_NAMESPACE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { runOcTask } from '../../src/families/openshift/oc/task.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'
import { withValue } from '../../src/values/json-edit.js'
import { numberAt } from '../../src/values/json.js'

export default defineModule({
  name: 'oc_scale',
  summary: 'Set or read the replicas of a DeploymentConfig or another workload',
  arguments: {
    state: { type: 'str', default: 'present', choices: ['present', 'list'], description: 'list only reads.' },
    ...OC_NAMESPACE,
    kind: { type: 'str', default: 'dc', description: 'dc, rc, or any other kind that can be scaled.' },
    name: { type: 'str', description: 'The name of the workload, which must exist.' },
    replicas: { type: 'int', description: 'How many pods it should have. Only list can do without it.' },
    ...OC_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { ...ocReturns('[the replicas]'), result: 'The same, under its name up to openshift-ansible 3.9.' },
  examples: `
- oc_scale: {namespace: shop, name: web, replicas: 3}`,

  async run(args, ctx) {
    const outcome = await runOcTask(args, ctx, async task => {
      const target = await task.named(args.kind, args.name)
      const { replicas } = args
      const live = await task.existing(target)
      const count = numberAt(live, 'spec', 'replicas')
      if (args.state === 'list') return [count ?? 0]
      if (replicas === undefined || replicas < 0) throw new InputError('Give replicas, as 0 or more.')
      // A DeploymentConfig may leave out a count of zero.
      if (count === undefined && target.resource.kind === 'DeploymentConfig')
        await task.edit(target, config => (replicas ? withValue(config, ['spec', 'replicas'], replicas) : config))
      else await task.write(target, () => scale(task.cluster, target, replicas))
      return [replicas]
    })
    return { ...outcome, result: outcome.results }
  },
})
