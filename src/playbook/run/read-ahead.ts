import { after } from '../../templating/awaitable.js'
import type { Host } from '../../templating/engine.js'
import { onlyReads } from '../../templating/legacy-hint.js'
import { InputError } from '../../values/input-error.js'
import { isDynamicInclude } from '../actions/include.js'
import { defaultsFor } from '../load/module-defaults.js'
import { foldersFor } from '../lookups/define.js'
import type { Step, Task } from '../model.js'
import { renderTemplateArgument } from '../template-argument.js'
import { unmetCondition } from './keywords.js'
import { findTarget } from './remote/target.js'
import type { PlayRun } from './state.js'
import { isSelected, tagsOf } from './tags.js'
import { findDelegate, targetTemplar } from './task/delegate.js'
import { environmentOf } from './task/environment.js'
import { itemCallsOf, itemsOf } from './task/items.js'
import { lookupContextOf, templarFor } from './task/lookup-context.js'
import { statusOf, type Outcome } from './task/outcome.js'
import { renderArguments, type TaskCall } from './task/task-call.js'

/** How many calls are read ahead. After a loss it starts small again, so that a run with many changes wastes little. */
const [FEWEST, MOST] = [2, 32]

/** What is read ahead outlasts these. */
const PASSIVE = new Set(['debug', 'set_fact', 'assert', 'fail'])

const windows = new WeakMap<PlayRun, { size: number; left: number; losses: number }>()

const isPlain = ({ plugin, templated, keywords }: Task): boolean => !plugin && !templated && !keywords.has('async')

const canReadAhead = (task: Task, { run }: PlayRun): boolean =>
  isPlain(task) && run.modules.registry.find(task.action)?.readsAhead === true

/** Whether a task leaves the world as it is, but for its own requests to a cluster. */
export const keepsReadAhead = (task: Task, playRun: PlayRun): boolean =>
  (isPlain(task) && (PASSIVE.has(task.action) || isDynamicInclude(task))) || canReadAhead(task, playRun)

/**
 * After a call that changed nothing, has the next ones' objects read at once. The arguments are only a guess: what was
 * read is used by a call that turns out to have the very same. Several hosts overlap their requests anyway.
 */
export async function readAhead(
  done: TaskCall,
  { result }: Outcome,
  moreItems: Iterable<TaskCall> = [],
): Promise<void> {
  const { playRun, run, task } = done
  if (playRun.batch.length > 1 || !run.options.readsAhead || !canReadAhead(task, playRun) || statusOf(result) !== 'ok')
    return
  const { losses } = run.modules.readAhead
  const window = windows.get(playRun) ?? { size: MOST / 2, left: 0, losses }
  windows.set(playRun, window)
  if (--window.left > 0 && losses === window.losses) return
  Object.assign(window, { size: losses === window.losses ? Math.min(window.size * 2, MOST) : FEWEST, left: 0, losses })
  let tries = window.size * 2
  for await (const call of upcoming(done, moreItems)) {
    if (await guess(call).catch(() => false)) window.left++
    if (window.left >= window.size || --tries === 0) return
  }
}

async function* upcoming(done: TaskCall, moreItems: Iterable<TaskCall>): AsyncGenerator<TaskCall> {
  const { playRun, host, run } = done
  for (const call of moreItems) yield { ...call, templar: call.templar.in(withoutEffects(call.templar.host)) }
  for (const task of tasksOf(done.later?.() ?? [])) {
    if (!keepsReadAhead(task, playRun) || isDynamicInclude(task)) return
    if (!canReadAhead(task, playRun)) continue
    const context = lookupContextOf(playRun, task)
    const plain = templarFor(playRun, task, host, context)
    const templar = plain.in(withoutEffects(plain.host))
    const call: TaskCall = { ...done, task, context, templar, loopVariables: new Map(), delegate: undefined }
    try {
      if (!isSelected(await tagsOf(task, templar), run.options)) continue
      if (task.loopKey?.startsWith('with_') && !onlyReads(task.loopKey.slice('with_'.length))) return
      const items = await itemsOf(call)
      yield* items ? (await itemCallsOf(call, items)).from(0) : [call]
    } catch {
      // It may need what a task before it has yet to set.
      continue
    }
  }
}

function* tasksOf(steps: Iterable<Step>): Generator<Task> {
  for (const step of steps) yield* step.kind === 'task' ? [step] : tasksOf([...step.body, ...step.always])
}

async function guess(call: TaskCall): Promise<boolean> {
  const { run, play, playRun, task, context, host } = call
  call.delegate = await findDelegate(call)
  const { templar } = call
  if ((await unmetCondition(task, templar)) !== undefined) return false
  if (await findTarget(task, (call.delegate ?? host).name, targetTemplar(call), run)) return false
  return run.modules.startReadingAhead(
    task.action,
    await renderArguments(call, [...defaultsFor(task, playRun), ...task.argumentSources], []),
    {
      env: await environmentOf(call),
      cwd: play.folder,
      searchFolders: foldersFor(context.searchPath(), 'files'),
      decrypt: run.sources.decrypt,
      signal: call.signal,
      renderTemplates: given => renderTemplateArgument(given, context, templar),
    },
  )
}

/** It runs no command and no plugin of the user's, and says nothing. */
function withoutEffects(host: Host): Host {
  const decline = (): never => {
    throw new InputError('This is not rendered ahead.')
  }
  return {
    ...host,
    lookup: (name, ...rest) => (onlyReads(name) ? host.lookup(name, ...rest) : decline()),
    plugin: (kind, name) => after(host.plugin(kind, name), own => own && decline()),
    warn: () => undefined,
    printedTexts: undefined,
  }
}
