import path from 'node:path'
import { TARGETS } from '../../../machine/doubts.js'
import type { Target } from '../../../remote/target.js'
import { scalarsIn } from '../../../values/members.js'
import type { Dict } from '../../../values/value.js'
import type { Run } from '../state.js'
import { isSet } from '../task/outcome.js'
import type { TaskCall } from '../task/task-call.js'

/** What checked tasks would have changed on one host. It has no forecast of files, so this is only where. */
class WouldBeChanges {
  readonly paths = new Set<string>()
  /** Some task does not say where: a package, a service, or a command that was skipped. */
  isVague = false

  /** Whether it is one of the paths, or is inside or around one. */
  touches(file: string): boolean {
    const isWithin = (inner: string, outer: string): boolean => `${inner}/`.startsWith(path.join(outer, '/'))
    return [...this.paths].some(each => isWithin(file, each) || isWithin(each, file))
  }
}

const known = new WeakMap<Run, Map<string, WouldBeChanges>>()

export function wouldBeChangesOn(run: Run, { host, connection }: Target): WouldBeChanges {
  const name = connection.kind === 'local' ? '' : host
  const all = known.get(run) ?? new Map<string, WouldBeChanges>()
  const changes = all.get(name) ?? new WouldBeChanges()
  known.set(run, all.set(name, changes))
  return changes
}

/** Takes note of a task's result, if the task is part of a forecast. */
export function noteWouldBeChange({ run, doubts }: TaskCall, target: Target, args: Dict, result: Dict): Dict {
  if (!doubts || doubts.changesNothing || !(isSet(result, 'changed') || isSet(result, 'skipped'))) return result
  const changes = wouldBeChangesOn(run, target)
  const named = [result, args].flatMap(each => TARGETS.map(key => each.get(key)))
  const file = named.find(each => typeof each === 'string' && each.startsWith('/'))
  if (typeof file === 'string') changes.paths.add(file)
  else changes.isVague = true
  if (isSet(result, 'skipped') && [...scalarsIn(args)].some(([, text]) => /\b(kubectl|oc|helm)\b/.test(text)))
    run.modules.fileForecast.isClusterInDoubt = true
  return result
}
