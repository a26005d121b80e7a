import path from 'node:path'
import type { Templar } from '../../templating/templar.js'
import { InputError, asSentence, formatLocation } from '../../values/input-error.js'
import { repr, toText } from '../../values/text.js'
import { OMIT, Template, isDict, isLazy, type Dict, type Value } from '../../values/value.js'
import { matchHosts } from '../inventory/patterns.js'
import { listed, writtenArguments, type Task } from '../model.js'
import { filesBelow } from '../paths.js'
import { patternsOf } from '../run/play-hosts.js'
import { stateOf, type HostState, type PlayRun } from '../run/state.js'
import { templarFor } from '../run/task/lookup-context.js'

/** What a dynamic include may load. */
export interface Choice {
  args: Dict
  loopVariables: Dict
  /** It is only one of the role's files, any of which a variable might name. */
  isGuess?: boolean
}

/** They cannot change while a play runs. */
const CONSTANTS = new Set(['role_path', 'role_name', 'playbook_dir', 'inventory_dir'])
/** A check must not run a command, reach a server or store a password. */
const HARMLESS_LOOKUPS = /^(ansible\.builtin\.)?(env|vars|fileglob|items|list|dict)$/
const MOST_HOSTS = 200

export function warnAt({ location }: Task, { run }: PlayRun, message: string): void {
  run.emit({ event: 'warning', message: `${location && formatLocation(location)}: ${message}` })
}

/** Renders what can be known before the run. `onRead` sees each variable that is asked for. */
export function staticTemplar(
  playRun: PlayRun,
  task: Task,
  host?: HostState,
  onRead?: (name: string, isDefined: boolean) => void,
): Templar {
  const templar = templarFor(playRun, task, host)
  const { variables } = templar
  const lookup: Templar['host']['lookup'] = (name, ...rest) =>
    HARMLESS_LOOKUPS.test(name)
      ? templar.host.lookup(name, ...rest)
      : Promise.reject(new InputError('--syntax-check does not run it.'))
  return templar.in({ ...templar.host, lookup }).over({
    names: () => variables.names(),
    get(name) {
      const value = variables.get(name)
      onRead?.(name, value !== undefined)
      return value
    },
  })
}

/** The play's hosts, or one `undefined` if the inventory has none for it. */
export async function hostsToTry(playRun: PlayRun): Promise<(HostState | undefined)[]> {
  const { run, play } = playRun
  const patterns = await patternsOf(play, templarFor(playRun, play)).catch(() => [])
  const hosts = matchHosts(run.inventory, patterns, () => undefined).slice(0, MOST_HOSTS)
  return hosts.length ? hosts.map(entry => stateOf(run, entry)) : [undefined]
}

/**
 * What an include names, for each host and each item. Where that is not known, or is not sure, it warns. `setByTasks`
 * has the variables that the play's tasks set.
 */
export async function choicesOf(
  task: Task,
  playRun: PlayRun,
  hosts: (HostState | undefined)[],
  setByTasks: Set<string>,
): Promise<Choice[]> {
  const isTemplated = task.argumentSources.some(source => !isDict(source) || namingArguments(source).some(isLazy))
  const choices = new Map<string, Choice>()
  let doubt: string | undefined
  let mayVary = false
  for (const host of isTemplated ? hosts : hosts.slice(0, 1)) {
    const templar = staticTemplar(playRun, task, host, (name, isDefined) => {
      mayVary ||= !CONSTANTS.has(name)
      if (setByTasks.has(name) || (!isDefined && !isGlobal(name))) doubt ??= `It depends on '${name}'.`
    })
    try {
      // A name that is written out needs the items only for the includes inside.
      const items = await itemsOf(task, templar).catch((error: unknown) => {
        if (isTemplated) throw error
        return []
      })
      for (const loopVariables of items.length || isTemplated ? items : [new Map()]) {
        const args = await argumentsOf(task, templar.with(loopVariables))
        choices.set(repr([namingArguments(args), loopVariables]), { args, loopVariables })
      }
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      doubt = asSentence(error.message)
    }
  }
  if (!isTemplated) return [...choices.values()]

  const guesses = doubt || mayVary ? filesOfRole(task) : []
  if (doubt) {
    const outcome = choices.size ? 'may not be what was checked' : 'was not followed'
    const instead = guesses.length ? " The role's own task files were checked." : ''
    warnAt(task, playRun, `${describe(task)} is chosen at run time, and ${outcome}. ${doubt}${instead}`)
  }
  return [...choices.values(), ...guesses]
}

export function variablesSetBy(task: Task): string[] {
  const facts = task.action === 'set_fact' ? [...writtenArguments(task).keys()].map(String) : []
  return task.keywords.has('register') ? [...facts, toText(task.keywords.get('register') ?? '')] : facts
}

const isGlobal = (name: string): boolean => /^(lookup|query|q|range|dict|omit|undef|now)$/.test(name)

const namingArguments = (args: Dict): Value[] => [...args].flatMap(([name, value]) => (name === 'apply' ? [] : [value]))

function describe(task: Task): string {
  const [name] = [...namingArguments(writtenArguments(task)), ...task.argumentSources].filter(
    each => each instanceof Template,
  )
  return name ? `The include '${name.text}'` : 'This include'
}

/** The loop's variables for each item. A task with no loop has one, empty, set. */
async function itemsOf({ keywords, loopKey }: Task, templar: Templar): Promise<Dict[]> {
  if (!loopKey) return [new Map()]
  const terms = listed(await templar.resolve(keywords.get(loopKey) ?? null))
  const items =
    loopKey === 'loop' ? terms : await templar.host.lookup(loopKey.slice('with_'.length), terms, new Map(), templar)
  const control = keywords.get('loop_control')
  const name = toText(await templar.resolve((isDict(control) && control.get('loop_var')) || 'item'))
  return listed(items).map(item => new Map([[name, item]]))
}

async function argumentsOf(task: Task, templar: Templar): Promise<Dict> {
  const args: Dict = new Map()
  for (const source of task.argumentSources) {
    const given = isDict(source) ? source : await templar.resolve(source)
    if (!isDict(given)) throw new InputError('Its arguments are no mapping.')
    for (const [name, value] of given) args.set(name, name === 'apply' ? value : await templar.resolve(value))
  }
  return new Map([...args].filter(([, value]) => value !== OMIT))
}

function filesOfRole({ role, action }: Task): Choice[] {
  const files = role && action === 'include_tasks' ? filesBelow(path.join(role.path, 'tasks'), /\.ya?ml$/) : []
  return files.map(file => ({ args: new Map([['file', file]]), loopVariables: new Map(), isGuess: true }))
}
