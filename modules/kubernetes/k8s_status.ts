import { isDeepStrictEqual } from 'node:util'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { OBJECT_ARGUMENTS } from '../../src/families/kubernetes/arguments/object.js'
import { reportOf } from '../../src/families/kubernetes/results.js'
import type { Write } from '../../src/kube/client/store.js'
import { requireNamespace } from '../../src/kube/object/manifests.js'
import { describe } from '../../src/kube/object/resource.js'
import { explaining } from '../../src/kube/write/explain.js'
import { readThenWrite } from '../../src/kube/write/read-then-write.js'
import { defineModule } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import { dig, isObject, objectAt, objectsAt, textAt, type Json, type JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  ...OBJECT_ARGUMENTS,
  kind: { ...OBJECT_ARGUMENTS.kind, required: true },
  name: { ...OBJECT_ARGUMENTS.name, required: true },
  status: { type: 'dict', default: {}, description: 'The fields to set. A null removes one.' },
  conditions: {
    type: 'list',
    elements: 'dict',
    default: [],
    description: 'Merged by type. One that differs only in lastTransitionTime is left as it is.',
    options: {
      type: { type: 'str', required: true, description: 'What identifies the condition.' },
      status: { type: 'str', required: true, choices: ['True', 'False', 'Unknown'], description: 'Whether it holds.' },
      reason: { type: 'str', description: 'One CamelCase word.' },
      message: { type: 'str', description: 'The reason, for people.' },
      lastHeartbeatTime: { type: 'str', description: 'An RFC 3339 time.' },
      lastTransitionTime: { type: 'str', description: 'An RFC 3339 time.' },
    },
  },
  replace: { type: 'bool', default: false, aliases: ['force'], description: 'Replace the whole status.' },
  replace_lists: {
    type: 'bool',
    default: false,
    description: 'Write a list that differs at all. Otherwise one that has every given item counts as right.',
  },
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?(\.\d+)?(Z|[+-]\d\d:\d\d)$/

export default defineModule({
  name: 'k8s_status',
  summary: "Set an object's status, as its operator does",
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: { result: 'The object as the server has it.' },
  examples: `
- operator_sdk.util.k8s_status:
    api_version: shop.example/v1
    kind: Database
    namespace: shop
    name: orders
    status: {version: '17'}
    conditions: [{type: Migrated, status: 'True', reason: Done}]`,

  async run(args, ctx) {
    const status = wantedStatus(args)
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const resource = await cluster.require(args.api_version, args.kind)
    if (!resource.subresources.includes('status'))
      throw new InputError(`${resource.kind} does not support the status subresource. Set its status with k8s.`)
    const namespace = resource.namespaced ? args.namespace : undefined
    const target = { resource, namespace, name: args.name, subresource: 'status' }
    requireNamespace(target)

    const writing = readThenWrite(cluster, target, live => {
      if (!live) throw new InputError(`Failed to retrieve requested object: ${describe(target)} does not exist.`)
      return writeFor(live, status, args)
    })
    const change = await explaining(target, writing)
    return { ...reportOf([change]), result: change.after }
  },
})

function wantedStatus({ status, conditions }: Args): JsonObject {
  if (conditions.length === 0) return status
  if (objectsAt(status, 'conditions').length)
    throw new InputError("You cannot specify conditions in both 'status' and 'conditions'. Keep one.")
  for (const { type, reason = '', lastHeartbeatTime, lastTransitionTime } of conditions) {
    if (!type) throw new InputError('A condition has an empty type. Give it one.')
    if (!/^[a-z]*$/i.test(reason)) throw new InputError(`The reason '${reason}' must be a single, CamelCase word.`)
    const badTime = [lastHeartbeatTime, lastTransitionTime].find(time => time && !TIME.test(time))
    if (badTime) throw new InputError(`'${badTime}' is not an RFC 3339 time, such as 2025-01-31T12:00:00Z.`)
  }
  return { ...status, conditions }
}

function writeFor(live: JsonObject, wanted: JsonObject, args: Args): Write | undefined {
  if (args.replace) {
    // The write path adds the version, and retries a conflict only if the version is its own.
    const metadata = { ...objectAt(live, 'metadata'), resourceVersion: undefined }
    return { verb: 'replace', body: { ...live, metadata, status: wanted } }
  }
  const [old, given] = [objectsAt(live, 'status', 'conditions'), objectsAt(wanted, 'conditions')]
  const status = given.length ? { ...wanted, conditions: given.reduce(withCondition, old) } : wanted
  if (holds(objectAt(live, 'status'), status, args.replace_lists)) return undefined
  return { verb: 'patch', type: 'merge', body: { status } }
}

function withCondition(conditions: JsonObject[], condition: JsonObject): JsonObject[] {
  const index = conditions.findIndex(each => textAt(each, 'type') === condition.type)
  if (index < 0) return [...conditions, condition]
  const hasChanged = Object.entries(condition).some(
    ([key, value]) => key !== 'lastTransitionTime' && !isDeepStrictEqual(value, dig(conditions[index], key) ?? null),
  )
  return hasChanged ? conditions.with(index, condition) : conditions
}

/** Whether the status says all that is wanted. Where it does not, the server still decides whether anything changed. */
function holds(live: Json | undefined, wanted: Json | undefined, exactLists: boolean): boolean {
  if (isObject(live) && isObject(wanted))
    return Object.entries(wanted).every(([key, value]) =>
      holds(dig(live, key), value, exactLists && key !== 'conditions'),
    )
  if (Array.isArray(live) && Array.isArray(wanted) && !exactLists)
    return wanted.every(item => live.some(each => isDeepStrictEqual(each, item)))
  return isDeepStrictEqual(live ?? null, wanted ?? null)
}
