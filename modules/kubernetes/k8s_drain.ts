import { refuseBlank } from '../../src/families/kubernetes/arguments/blank.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import {
  drain,
  setUnschedulable,
  type DrainOptions,
  type DrainRecord,
} from '../../src/families/kubernetes/drain/drain.js'
import { failureOf, reportOf } from '../../src/families/kubernetes/results.js'
import { hasStatus } from '../../src/kube/object/errors.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'

const ARGUMENTS = {
  name: { type: 'str', required: true, description: "The node's name." },
  state: {
    type: 'str',
    default: 'drain',
    choices: ['cordon', 'drain', 'uncordon'],
    description: 'cordon keeps new pods off the node; drain also removes those that it has.',
  },
  pod_selectors: {
    type: 'list',
    elements: 'str',
    aliases: ['label_selectors'],
    description: 'Remove only the pods whose labels match all of these.',
  },
  delete_options: {
    type: 'dict',
    default: {},
    description: 'How a drain removes pods.',
    options: {
      terminate_grace_period: { type: 'int', description: "Seconds for each pod to end. By default, the pod's own." },
      force: { type: 'bool', default: false, description: 'Also remove pods that no controller would replace.' },
      ignore_daemonsets: { type: 'bool', default: false, description: "Go on, and leave DaemonSets' pods." },
      delete_emptydir_data: { type: 'bool', default: false, description: 'Also remove pods with emptyDir volumes.' },
      disable_eviction: { type: 'bool', default: false, description: 'Delete pods outright, past disruption budgets.' },
      wait_timeout: {
        type: 'int',
        description: 'Wait this many seconds for the pods to go, and then warn. 0 waits without limit.',
      },
      wait_sleep: { type: 'int', default: 5, description: 'Seconds before a refused eviction is tried again.' },
    },
  },
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'k8s_drain',
  summary: 'Cordon, drain or uncordon a node',
  notes: [
    'It cordons the node, evicts the pods that may go, and keeps trying those that a budget or a webhook holds back.',
    'They get wait_timeout, or else 120 seconds. After that the task fails, and the node stays cordoned.',
  ],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: { result: 'What was done, in words.' },
  examples: `
- k8s_drain:
    name: worker-1
    delete_options: {ignore_daemonsets: true, wait_timeout: 300}

- k8s_drain: {name: worker-1, state: uncordon}`,

  async run(args, ctx) {
    if (args.state === 'drain') refuseBlank(ctx, 'state', 'pod_selectors')
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const node = { resource: await cluster.require('v1', 'Node'), name: args.name }
    const record: DrainRecord = { removals: [] }
    const report = (): ModuleResult => reportOf([record.cordon ?? [], record.removals].flat())
    try {
      if (args.state === 'drain') await drain(cluster, node, optionsOf(args, ctx), record)
      else record.cordon = await setUnschedulable(cluster, node, args.state === 'cordon')
    } catch (error) {
      const missing = hasStatus(error, 404) && { msg: `Node ${node.name} not found.` }
      return { ...report(), ...failureOf(node, error), ...missing }
    }
    const mark = `${record.cordon?.changed ? '' : 'already '}marked ${args.state === 'uncordon' ? '' : 'un'}schedulable`
    const removed = record.removals.filter(removal => removal.changed).length
    return {
      ...report(),
      result: `node ${node.name} ${mark}.${removed ? ` ${removed} Pod(s) deleted from node.` : ''}`,
    }
  },
})

function optionsOf(
  { delete_options: given, pod_selectors }: Arguments<typeof ARGUMENTS>,
  ctx: ModuleContext,
): DrainOptions {
  return {
    labelSelector: pod_selectors?.join(','),
    force: given.force,
    ignoreDaemonSets: given.ignore_daemonsets,
    deleteEmptyDirData: given.delete_emptydir_data,
    evict: !given.disable_eviction,
    gracePeriodSeconds: given.terminate_grace_period,
    timeoutMs: given.wait_timeout === undefined ? undefined : given.wait_timeout * 1000 || Infinity,
    pauseMs: given.wait_sleep * 1000,
    progress: message => ctx.progress(message),
  }
}
