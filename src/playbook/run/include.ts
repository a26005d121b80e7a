import { createHash } from 'node:crypto'
import type { Files } from '../../machine/files/files.js'
import { repr } from '../../values/text.js'
import { isDict, type Dict, type Key, type Value } from '../../values/value.js'
import { Problems } from '../errors.js'
import type { StartedTask } from '../events.js'
import { loadInclusion, type Inclusion } from '../load/includes.js'
import { emptyProgress } from '../load/loader.js'
import { loadSteps } from '../load/steps.js'
import type { Origin } from '../model.js'
import type { SourceFiles } from '../paths.js'
import type { HostState } from './state.js'
import type { Outcome } from './task/outcome.js'
import type { TaskCall } from './task/task-call.js'

/** For one start of an include: what it has loaded, and how often each host has named the same. */
const loaded = new WeakMap<StartedTask, { known: Map<string, Promise<Inclusion>>; uses: Map<string, number> }>()
const digests = new WeakMap<Value[], string>()

/** Loads what a dynamic include names. Hosts that name the same get the same steps, and go through them together. */
export function include(call: TaskCall, args: Dict): Promise<Inclusion> {
  const { playRun, task, started, host, loopVariables, doubts, context } = call
  const { known, uses } = loaded.get(started) ?? {
    known: new Map<string, Promise<Inclusion>>(),
    uses: new Map<string, number>(),
  }
  const request = repr([args, [...loopVariables].map(withItemsDigested)])
  const use = (uses.get(`${host.name} ${request}`) ?? 0) + 1
  uses.set(`${host.name} ${request}`, use)
  const key = `${use} ${request}`
  const load = async (): Promise<Inclusion> => {
    const problems = new Problems()
    const origin = doubts && { doubts, isWouldBe: false }
    const files = origin && trackingReads(origin, context.files)
    const loader = { playRun, problems, loadSteps, files, ...emptyProgress() }
    const inclusion = await loadInclusion(task, args, loopVariables, loader, origin)
    problems.raise()
    return inclusion
  }
  // In a forecast a failed load is repeated, so that each host gets its own doubts.
  const inclusion = (doubts ? known.get(key)?.catch(load) : known.get(key)) ?? load()
  loaded.set(started, { known: known.set(key, inclusion), uses })
  return inclusion
}

/** `ansible_loop` holds the whole list, which would otherwise be written out again for each item. */
function withItemsDigested([name, value]: [Key, Value]): Value {
  const items = name === 'ansible_loop' && isDict(value) && value.get('allitems')
  if (!Array.isArray(items) || !isDict(value)) return [name, value]
  const digest = digests.get(items) ?? createHash('sha256').update(repr(items)).digest('hex')
  digests.set(items, digest)
  return [name, new Map(value).set('allitems', digest)]
}

type Included = NonNullable<Outcome['inclusions']>[number] & { hosts: HostState[] }

/** Puts together the hosts that include the same steps, as far as each can keep the order of its own loop. */
export function groupInclusions(outcomes: [HostState, Outcome][]): Included[] {
  const groups: Included[] = []
  for (const [host, { inclusions = [] }] of outcomes) {
    let next = 0
    let own: Included[] = []
    for (const inclusion of inclusions) {
      let at = next
      while (at < groups.length && groups[at]?.steps !== inclusion.steps) at++
      const shared = groups[at]
      if (!shared) {
        own.push({ ...inclusion, hosts: [host] })
        continue
      }
      shared.hosts.push(host)
      groups.splice(at, 0, ...own)
      next = at + own.length + 1
      own = []
    }
    for (const group of own) groups.push(group)
  }
  return groups
}

const trackingReads = (origin: Origin, files: Files): SourceFiles => ({
  peek: name => files.peek(name),
  list: name => files.list(name),
  seekIn: (folders, name, fits) => files.seekIn(folders, name, fits),
  read(name) {
    origin.isWouldBe ||= files.stored(name) !== files.locate(name)
    return files.read(name)
  },
})
