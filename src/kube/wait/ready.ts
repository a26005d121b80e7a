import { InputError } from '../../values/input-error.js'
import { listAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { Selection } from '../client/store.js'
import type { Cluster } from '../cluster.js'
import type { Change } from '../object/change.js'
import { isReplacedInPlace, readinessOf, type Condition, type Verdict } from '../object/readiness.js'
import { describe, isTerminating, targetOf, uidOf, type Resource, type Target } from '../object/resource.js'
import { recentWarnings } from './events.js'
import { waitForObject, waitForObjects, type Waited } from './until.js'

export interface WaitOptions {
  timeoutMs: number
  /** In place of the kind's own readiness. */
  condition?: Condition
  /** In place of both. */
  readiness?: typeof readinessOf
  /** The object as the task's write left it. What happens after that happens during the wait. */
  written?: JsonObject
  progress(message: string): void
}

export interface WaitResult {
  /** As they were last seen. */
  objects: JsonObject[]
  /** Whole seconds. */
  duration: number
  /** Why the wait ended badly, with the last state and the relevant events. */
  failure?: string
}

type Finding = Verdict & { target: Target }

/** Waits until one object is ready. */
export function awaitReady(cluster: Cluster, target: Target, options: WaitOptions): Promise<WaitResult> {
  const verdictOn = readinessRule(target.resource, options)
  const assess = ([object]: JsonObject[]): Finding => ({ target, ...verdictOn(object) })
  return awaitVerdict(cluster, assess, options, isOver =>
    waitForObject(cluster, target, object => isOver(object ? [object] : []), options.timeoutMs),
  )
}

/** Waits until a selection holds something, and all that it holds is ready. */
export function awaitAllReady(
  cluster: Cluster,
  resource: Resource,
  selection: Selection,
  options: WaitOptions,
): Promise<WaitResult> {
  const verdictOn = readinessRule(resource, options)
  const assess = (objects: JsonObject[]): Finding => {
    const findings = objects.map(each => ({ target: targetOf(resource, each), ...verdictOn(each) }))
    const worst = ['failed', 'waiting', 'ready'].flatMap(state => findings.find(each => each.state === state) ?? [])
    const target = { resource, namespace: selection.namespace, name: '' }
    return worst[0] ?? { target, state: 'waiting', message: 'nothing matches' }
  }
  return awaitVerdict(cluster, assess, options, isOver =>
    waitForObjects(cluster, resource, selection, objects => isOver(withoutReplaced(objects)), options.timeoutMs).then(
      waited => ({ ...waited, objects: withoutReplaced(waited.objects) }),
    ),
  )
}

/** A terminating object may linger, as on a dead node. Where others have taken over, it no longer counts. */
function withoutReplaced(objects: JsonObject[]): JsonObject[] {
  const rest = objects.filter(object => !isTerminating(object) || isReplacedInPlace(object))
  return rest.length ? rest : objects
}

/** Assesses objects for one wait, and remembers how it first saw each. */
function readinessRule(resource: Resource, options: WaitOptions): (object: JsonObject | undefined) => Verdict {
  const { readiness = readinessOf, condition, written } = options
  const isStatusInline = !resource.subresources.includes('status')
  const firsts = new Map<string | undefined, JsonObject | undefined>([[uidOf(written), written]])
  return object => {
    if (!firsts.has(uidOf(object))) firsts.set(uidOf(object), object)
    return readiness(object, condition, { first: firsts.get(uidOf(object)), isStatusInline })
  }
}

/** How long an object gets to go, where the task sets no time of its own. */
export const GONE_TIMEOUT_MS = 120_000

/** Reads an object. If it is terminating, and `isLeft` does not accept that, it is read again once it has gone. */
export async function readPastDeletion(
  cluster: Cluster,
  target: Target,
  isLeft: (terminating: JsonObject) => boolean,
  timeoutMs?: number,
): Promise<JsonObject | undefined> {
  for (;;) {
    const live = await cluster.store.get(target)
    if (!live || !isTerminating(live) || isLeft(live)) return live
    await awaitDeletion(cluster, target, live, timeoutMs)
  }
}

/** A terminating object cannot be kept, so this waits until it has gone and can be created again. */
export async function awaitDeletion(
  cluster: Cluster,
  target: Target,
  live: JsonObject,
  timeoutMs = GONE_TIMEOUT_MS,
): Promise<void> {
  if (cluster.dryRun) return cluster.assumeGone(target)
  const { objects, duration, failure } = await awaitGone(cluster, target, live, {
    timeoutMs,
    progress: message => cluster.progress(message),
  })
  if (!failure) return
  throw new InputError(
    `${describe(target)} is being deleted, so it cannot be kept, and after ${duration} s it is still there` +
      `${whatHolds(objects[0] ?? live)}. Run this again once it has gone.`,
  )
}

/** Waits until an object has gone. Another that has taken its name does not count. */
export function awaitGone(
  cluster: Cluster,
  target: Target,
  old: JsonObject,
  options: WaitOptions,
): Promise<WaitResult> {
  const assess = ([object]: JsonObject[]): Finding =>
    object && uidOf(object) === uidOf(old)
      ? { target, state: 'waiting', message: `it is still there${whatHolds(object)}` }
      : { target, state: 'ready', message: 'it has gone' }
  return awaitVerdict(cluster, assess, options, isOver =>
    waitForObject(cluster, target, object => isOver(object ? [object] : []), options.timeoutMs),
  )
}

/** Waits, under one deadline, until the objects that were deleted have gone. It throws if one has not. */
export async function awaitAllGone(cluster: Cluster, deletions: Change[], options: WaitOptions): Promise<void> {
  const deadline = Date.now() + options.timeoutMs
  for (const { target, before } of deletions) {
    if (!before) continue
    const { failure } = await awaitGone(cluster, target, before, { ...options, timeoutMs: deadline - Date.now() })
    if (failure) throw new InputError(failure)
  }
}

function whatHolds(object: JsonObject): string {
  const finalizers = listAt(object, 'metadata', 'finalizers').filter(name => typeof name === 'string')
  if (finalizers.length) return `, held by the finalizers ${finalizers.join(', ')}`
  const remaining = objectsAt(object, 'status', 'conditions').filter(
    each => each.status === 'True' && textAt(each, 'type')?.startsWith('Namespace'),
  )
  return remaining.map(each => `. ${textAt(each, 'message')}`).join('')
}

async function awaitVerdict(
  cluster: Cluster,
  assess: (objects: JsonObject[]) => Finding,
  options: WaitOptions,
  wait: (isOver: (objects: JsonObject[]) => boolean) => Promise<Waited>,
): Promise<WaitResult> {
  const started = performance.now()
  let shown = ''
  const { objects } = await wait(seen => {
    const { target, state, message } = assess(seen)
    const line = `Waiting for ${describe(target)}: ${message}`
    if (state === 'waiting' && !cluster.dryRun && line !== shown) options.progress((shown = line))
    return state !== 'waiting'
  })
  // Timers may fire a moment early.
  const duration = Math.floor((performance.now() - started + 20) / 1000)
  const { target, state, message } = assess(objects)
  if (state === 'ready') return { objects, duration }
  if (cluster.dryRun) {
    // Only time would tell, and an earlier task might have put even a failure right.
    cluster.cannotForecast()
    return { objects, duration }
  }
  const ending =
    state === 'failed' ? 'Stopped waiting on resource' : `Timed out waiting on resource after ${duration} s`
  const headline = `"${target.resource.kind}" "${target.name}": ${ending}: ${message}.`
  return { objects, duration, failure: [headline, ...(await recentWarnings(cluster, target))].join('\n') }
}
