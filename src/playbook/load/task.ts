import type { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import { OMIT, Template, isDict, typeName, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { isDynamicInclude } from '../actions/include.js'
import { checkMeta } from '../actions/meta.js'
import { EXIT, FatalError, fatally } from '../errors.js'
import { nodeIn, settersOf, type Node, type Task } from '../model.js'
import type { PlayRun } from '../run/state.js'
import { readArguments, splitAction } from './arguments.js'
import { searchedCollections } from './collections.js'
import { KEYWORDS, checkKeywords } from './keywords.js'
import type { Loader } from './loader.js'
import { MissingPlugin, routeLookup } from './lookup-names.js'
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
  const { sources } = playRun.run

  const task = fatally(
    EXIT.unreadable,
    (): Task => {
      const written = keywords.get(key) ?? null
      const [name, given]: [string | Template, Value[]] = KEYWORDS.task.has(key)
        ? splitAction(written, { sources, location })
        : [key, [written]]
      const called =
        name instanceof Template
          ? { spelling: name.text, action: name.text, argumentSources: [], templated: { name, given } }
          : readCall(name, given, node, playRun, location)
      return Object.assign(node, called, { kind: 'task' as const, loopKey: keywords.has('loop') ? 'loop' : loops[0] })
    },
    location,
  )
  checkKeywords(keywords, isDynamicInclude(task) ? 'dynamic include' : 'task', loader, [key, ...loops])
  task.refusal ??= checkLoops(loops, keywords, loader)
  // Resolved now, so that a wrong name in module_defaults is found before anything runs.
  const defaults = defaultsFor(task, playRun)
  const { modules, options } = playRun.run
  if (!options.inspect.length && settersOf(task, 'environment').length === 0)
    modules.expect(task.action, [...defaults, ...task.argumentSources], options.env)
  if (task.action === 'meta') fatally(EXIT.unreadable, () => checkMeta(task), location)
  return key === 'local_action' ? { ...task, parent: nodeIn(parent, new Map([['delegate_to', 'localhost']])) } : task
}

/** The module that `spelling` names, and its arguments. */
function readCall(
  spelling: string,
  given: Value[],
  node: Node,
  playRun: PlayRun,
  location = node.location,
): Pick<Task, 'spelling' | 'action' | 'argumentSources' | 'refusal' | 'plugin'> {
  const resolved = resolveAction(spelling, node, playRun)
  if (!resolved) throw unknownModule(spelling, playRun, searchedCollections(node, playRun.play.folder))
  const { name: action, freeForm, refusal, plugin } = resolved
  const own = refusal
    ? []
    : given.flatMap(value => readArguments(value, { sources: playRun.run.sources, location, freeForm }))
  const all = [node.keywords.get('args') ?? null, ...own].filter(source => source !== null)
  // An argument that is written out beats one from a template, wherever each stands.
  const argumentSources = [...all.filter(source => !isDict(source)), ...all.filter(isDict)]
  return { spelling, action, argumentSources, refusal, plugin }
}

/** The task that a templated name stands for, for one host and one item. */
export async function withRenderedAction(task: Task, templar: Templar, playRun: PlayRun): Promise<Task> {
  if (!task.templated) return task
  const name = await templar.resolve(task.templated.name)
  if (typeof name !== 'string')
    throw new InputError(
      `A module's name must be text, not ${name === OMIT ? 'omit' : `a ${typeName(name)}`}.`,
      task.location,
    )
  const called = readCall(name, task.templated.given, task, playRun)
  if (/^(meta|(include|import)_(tasks|role))$/.test(called.action))
    throw new InputError(`${called.action} cannot be named by a template. Write its name out.`, task.location)
  return { ...task, ...called }
}

/** The one key that names what the task calls. */
function actionKey(keys: string[], node: Node, { playRun }: Loader): string {
  const others = keys.filter(key => !KEYWORDS.task.has(key) || key.endsWith('action'))
  if (others.length === 1 && others[0]) return others[0]
  const named = others.filter(key => KEYWORDS.task.has(key) || resolveAction(key, node, playRun))
  // An argument with too little indentation, such as `user` or `group`, may have the name of one of Ansible's modules.
  const isSurelyModule = (key: string): boolean =>
    !/^(user|group|hostname|service|package)$/.test(key) && !resolveAction(key, node, playRun)?.refusal
  const [first = named[0], second] = named.filter(key => isSurelyModule(key))
  if (second) throw new InputError(`This task names two modules, ${first} and ${second}. Start each with its own dash.`)
  const key = first ?? others.find(each => !suggest(each, KEYWORDS.task)) ?? others[0]
  if (key === undefined) throw new InputError('This task names no module.')
  return key
}

/** Gives a refusal if the loop's lookup needs what is not installed. */
function checkLoops([key, second]: string[], keywords: Dict, { playRun: { run } }: Loader): string | undefined {
  if (key === undefined) return undefined
  const location = locationOf(keywords, key)
  if (second || keywords.has('loop')) throw new InputError('A task can have only one loop.', location)
  if (keywords.get(key) === null) throw new InputError(`'${key}' has no value. Give it what to loop over.`, location)
  const name = key.slice('with_'.length)
  try {
    routeLookup(name, { run, location })
    return undefined
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    if (error instanceof MissingPlugin) return error.message
    throw new FatalError(error.message, location)
  }
}
