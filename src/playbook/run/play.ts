import { toText } from '../../values/text.js'
import { listed, type Play, type Task } from '../model.js'
import { checkVariableName } from '../variables.js'
import type { Attempt } from './attempt.js'
import { flag, labelOf } from './keywords.js'
import { isSet, reported, statusOf } from './outcome.js'
import { HostState, type Run } from './state.js'
import { templarFor } from './surroundings.js'
import { runTask } from './task.js'

const LOCAL_NAMES = ['localhost', '127.0.0.1', '::1']

export async function runPlay(run: Run, play: Play): Promise<void> {
  const templar = templarFor(run, play, play)
  const patterns = listed(await templar.resolve(play.keywords.get('hosts') ?? null)).map(toText)
  run.emit({ event: 'play', name: await labelOf(play.keywords.get('name') ?? patterns.join(','), templar) })
  const name = patterns.flatMap(pattern => pattern.split(',')).find(pattern => LOCAL_NAMES.includes(pattern.trim()))
  if (!name) return run.emit({ event: 'no_hosts' })

  const host = run.hosts.get(name) ?? new HostState(name)
  run.hosts.set(name, host)
  for (const task of play.steps) if (!host.failed && !run.options.signal.aborted) await runStep(run, play, task, host)
}

async function runStep(run: Run, play: Play, task: Task, host: HostState): Promise<void> {
  const templar = templarFor(run, play, task, host)
  const attempt: Attempt = { run, play, task, host, templar, isOutput: false }
  run.emit({
    event: 'task',
    name: await labelOf(task.keywords.get('name') ?? task.spelling, templar),
    location: task.location,
  })

  const outcome = await runTask(attempt)
  const status = statusOf(outcome.result)
  const register = task.keywords.get('register')
  if (register) host.setFacts.set(checkVariableName(toText(register)), outcome.result)

  const ignored = status === 'failed' && ((await flag(task, 'ignore_errors', templar)) ?? false)
  host.failed = status === 'failed' && !ignored
  host.tally[host.failed ? 'failed' : status === 'skipped' ? 'skipped' : 'ok']++
  if (ignored) host.tally.ignored++
  if (!host.failed && isSet(outcome.result, 'changed')) host.tally.changed++
  run.emit(
    Object.assign(reported(attempt, outcome), { event: 'result', isLoop: outcome.isLoop ?? false, ignored } as const),
  )
}
