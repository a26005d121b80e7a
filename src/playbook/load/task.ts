import { InputError } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import type { Dict, Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { isDynamicInclude } from '../actions/include.js'
import { checkMeta } from '../actions/meta.js'
import { EXIT, fatally } from '../errors.js'
import { nodeIn, settersOf, type Node, type Task } from '../model.js'
import { lookupNamed } from '../run/task/lookup-context.js'
import { readArguments, splitAction } from './arguments.js'
import { KEYWORDS, checkKeywords } from './keywords.js'
import type { Loader } from './loader.js'
import { defaultsFor } from './module-defaults.js'
import { resolveAction, unknownModule } from './module-names.js'

export function loadTask(keywords: Dict, parent: Node, loader: Loader): Task {
  const { playRun } = loader
  const node = nodeIn(parent, keywords, locationOf(keywords))
  const keys = [...keywords.keys()].map(String)
  const loops = keys.filter(key => key.startsWith('with_'))
  const key = actionKey(
    keys.filter(each => !loops.includes(each)),
    node,
    loader,
  )
  const location = locationOf(keywords, key)
  const reading = { sources: playRun.run.sources, location }

  const task = fatally(
    EXIT.unreadable,
    (): Task => {
      const written = keywords.get(key) ?? null
      const [spelling, given]: [string, Value[]] = KEYWORDS.task.has(key)
        ? splitAction(written, reading)
        : [key, [written]]
      const resolved = resolveAction(spelling, node, playRun)
      if (!resolved) throw unknownModule(spelling, playRun)
      const own = given.map(value => readArguments(value, { ...reading, freeForm: resolved.freeForm }))
      const argumentSources = [keywords.get('args') ?? null, ...own].filter(source => source !== null)
      const loopKey = keywords.has('loop') ? 'loop' : loops[0]
      return Object.assign(node, { kind: 'task' as const, spelling, action: resolved.name, argumentSources, loopKey })
    },
    location,
  )
  checkKeywords(keywords, isDynamicInclude(task) ? 'dynamic include' : 'task', loader, [key, ...loops])
  checkLoops(loops, keywords, loader)
  // Resolved now, so that a wrong name in module_defaults is found before anything runs.
  const defaults = defaultsFor(task, playRun)
  const { modules, options } = playRun.run
  if (!options.inspect.length && settersOf(task, 'environment').length === 0)
    modules.expect(task.action, [...defaults, ...task.argumentSources], options.env)
  if (task.action === 'meta') fatally(EXIT.unreadable, () => checkMeta(task), location)
  return key === 'local_action' ? { ...task, parent: nodeIn(parent, new Map([['delegate_to', 'localhost']])) } : task
}

/** The one key that names what the task calls. */
function actionKey(keys: string[], node: Node, { playRun }: Loader): string {
  const others = keys.filter(key => !KEYWORDS.task.has(key) || key.endsWith('action'))
  if (others.length === 1 && others[0]) return others[0]
  const [first, second] = others.filter(key => KEYWORDS.task.has(key) || resolveAction(key, node, playRun))
  if (second) throw new InputError(`This task names two modules, ${first} and ${second}. Start each with its own dash.`)
  const key = first ?? others.find(each => !suggest(each, KEYWORDS.task)) ?? others[0]
  if (key === undefined) throw new InputError('This task names no module.')
  return key
}

function checkLoops([key, second]: string[], keywords: Dict, { playRun }: Loader): void {
  if (key === undefined) return
  if (second || keywords.has('loop')) throw new InputError('A task can have only one loop.', locationOf(keywords, key))
  fatally(EXIT.unreadable, () => lookupNamed(key.slice('with_'.length), playRun.run), locationOf(keywords, key))
}
