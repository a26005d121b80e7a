import { setTimeout as sleep } from 'node:timers/promises'
import clamp from 'lodash/clamp.js'
import pMap from 'p-map'
import { untilAborted } from '../../machine/until-aborted.js'
import { objectAt, objectsAt, parseJson, type JsonObject } from '../../values/json.js'
import type { Api, Gate } from '../client/api.js'
import { subjectOf } from '../client/request-subject.js'
import type { Identity } from '../login/identity.js'
import { ignoreStatus } from '../object/errors.js'
import { LIKELY_MS, PAUSE_MS, type Reaction, type Read } from './reaction.js'

/** Who made a write. It is missing for another program, which may have written to any cluster. */
interface Writer {
  identity: Identity
  api: Api
}

interface Pending {
  reaction: Reaction
  writer?: Writer
  /** The writer's user, in a form that is quick to compare. */
  by?: string
  since: number
  deadline: number
  /** Set by the first to wait for it. */
  outcome?: Promise<void>
}

const AT_ONCE = 16
const [FIRST_POLL_MS, LONGEST_POLL_MS] = [4, 100]

/** By default a controller may send 20 requests a second, and one write takes it up to five. */
const TURN_MS = 250
const LONGEST_BACKLOG_MS = 20_000

const timeLeft = ({ deadline }: Pending): number => deadline - performance.now()

/** Only a reaction whose end can be observed gets extra time for a backlog, so none of it is wasted. */
const isQueued = (reaction: Reaction): boolean => reaction.timeoutMs >= LIKELY_MS && reaction.isDone !== undefined

/**
 * What the control plane has yet to do about a run's writes. Ansible needs no such thing: a second passes between its
 * tasks. Nothing is asked or waited for until something would look.
 */
export class PendingReactions {
  private readonly pending = new Set<Pending>()
  /** When the controllers will have worked off the writes so far. */
  private busyUntil = 0
  /** Another program has written to a cluster, and we do not know what. */
  hasForeignWrites = false

  expect(reactions: Reaction[], writer?: Writer): void {
    this.hasForeignWrites ||= !writer
    const since = performance.now()
    const by = writer && userOf(writer.identity)
    const turn = clamp(this.busyUntil, since, since + LONGEST_BACKLOG_MS)
    if (reactions.some(isQueued)) this.busyUntil = turn + TURN_MS
    for (const reaction of reactions) {
      const deadline = (isQueued(reaction) ? turn : since) + reaction.timeoutMs
      this.pending.add({ reaction, writer, by, since, deadline })
    }
  }

  /** For another program, which may look at anything. */
  awaitAll(signal: AbortSignal): Promise<void> | undefined {
    return this.awaitEach(
      this.current().filter(({ reaction }) => reaction.delays !== undefined),
      signal,
    )
  }

  /** For the requests of one user to one server. */
  gateFor(identity: Identity): Gate {
    const user = userOf(identity)
    const here = (): Pending[] =>
      this.current().filter(({ writer }) => !writer || clusterOf(writer.identity) === clusterOf(identity))
    return {
      before: ({ method = 'GET', path }, signal) => {
        if (this.pending.size === 0) return undefined
        const request = { ...subjectOf(path), isWrite: method !== 'GET' }
        // Built once, since a burst of writes leaves many reactions pending.
        const own = { ...request, isByAnother: false }
        const anothers = { ...request, isByAnother: true }
        const delays = ({ reaction, by }: Pending): boolean | undefined =>
          reaction.delays?.(by === user ? own : anothers)
        return this.awaitEach(here().filter(delays), signal)
      },
      isEarly: answer => {
        const watchful = here().filter(({ reaction }) => reaction.isPendingIn !== undefined)
        return (
          watchful.length > 0 &&
          objectsIn(answer).some(object => watchful.some(({ reaction }) => reaction.isPendingIn?.(object)))
        )
      },
      mayLift: ({ message }) => here().some(({ reaction }) => reaction.cures?.test(message)),
    }
  }

  private current(): Pending[] {
    for (const each of this.pending) if (timeLeft(each) <= 0) this.pending.delete(each)
    return [...this.pending]
  }

  private awaitEach(due: Pending[], signal: AbortSignal | undefined): Promise<void> | undefined {
    if (due.length === 0) return undefined
    const reads: Reads = new Map()
    const awaitOne = (each: Pending): Promise<void> =>
      (each.outcome ??= observe(each, reads).then(() => void this.pending.delete(each)))
    return untilAborted(
      pMap(due, awaitOne, { concurrency: AT_ONCE }).then(() => undefined),
      signal,
    )
  }
}

const clusterOf = ({ clusterId, server }: Identity): string => clusterId ?? server

export const userOf = ({ user, impersonate }: Identity): string => JSON.stringify([user, impersonate])

/** The server leaves the kind out of a list's items. */
function objectsIn(answer: JsonObject): JsonObject[] {
  if (!Array.isArray(answer.items) || typeof answer.kind !== 'string') return [answer]
  const kind = answer.kind.replace(/List$/, '')
  return objectsAt(answer, 'items').map(item => ({ kind, ...item }))
}

/** Ends once the reaction is seen or its time is up. It never fails. */
async function observe(pending: Pending, reads: Reads): Promise<void> {
  const { reaction, writer, since } = pending
  if (!reaction.isDone || !writer) return sleep(Math.max(timeLeft(pending), 0))
  const read = readerFor(writer, AbortSignal.timeout(Math.max(Math.ceil(timeLeft(pending)), 0)), reads)
  try {
    for (let pause = FIRST_POLL_MS; timeLeft(pending) > 0; pause = Math.min(pause * 2, LONGEST_POLL_MS)) {
      if (await reaction.isDone(read)) return
      await sleep(pause)
    }
  } catch {
    // The writer may have no right to read it, so wait for a fixed time instead.
    await sleep(Math.max(since + PAUSE_MS - performance.now(), 0))
  }
}

/** The reads under way: many reactions ask the same thing. */
type Reads = Map<string, ReturnType<Read>>

function readerFor({ api, identity }: Writer, signal: AbortSignal, reads: Reads): Read {
  const bare = api.with({ signal, gate: undefined, warn: undefined, timeOuts: undefined })
  const fetch: Read = (path, accept) =>
    bare.once({ path, accept }).then(text => objectAt(parseJson(text)), ignoreStatus(404))
  return (path, accept) => {
    const key = clusterOf(identity) + path
    const answer = reads.get(key) ?? fetch(path, accept).finally(() => reads.delete(key))
    reads.set(key, answer)
    return answer
  }
}
