import { InputError } from '../../values/input-error.js'
import { isDict, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { EXIT, fatally } from '../errors.js'
import { listed, settersOf, type Node, type Task } from '../model.js'
import type { PlayRun } from '../run/state.js'
import { actionGroup } from './action-groups.js'
import { resolveAction, unknownModule } from './module-names.js'

interface Defaults {
  /** One key for each module or group, however it is spelt. */
  key: string
  isGroup: boolean
  appliesTo(action: string): boolean
  values: Value
}

const known = new WeakMap<Dict, Defaults[]>()

/** The arguments that `module_defaults` gives a task, weakest first. An inner entry replaces an outer one whole. */
export function defaultsFor(task: Task, playRun: PlayRun): Value[] {
  const setters = settersOf(task, 'module_defaults')
  if (setters.length === 0) return []
  const entries = new Map(setters.flatMap(node => defaultsOf(node, playRun)).map(each => [each.key, each]))
  return [...entries.values()]
    .filter(each => each.appliesTo(task.action))
    .sort((a, b) => Number(b.isGroup) - Number(a.isGroup))
    .map(each => each.values ?? new Map())
}

/** Another module, as if this task had named it. */
export function moduleWithDefaults(name: string, task: Task, playRun: PlayRun): { action: string; defaults: Value[] } {
  const action = resolveAction(name, task, playRun)?.name
  if (!action) throw unknownModule(name, playRun)
  return { action, defaults: defaultsFor({ ...task, action }, playRun) }
}

/** A misspelt name is an error. Otherwise a task could silently lose its kubeconfig. */
function defaultsOf(node: Node, playRun: PlayRun): Defaults[] {
  return listed(node.keywords.get('module_defaults')).flatMap(mapping => {
    if (!isDict(mapping))
      throw new InputError(
        "'module_defaults' must be a mapping, with its names written out.",
        locationOf(node.keywords, 'module_defaults'),
      )
    const entries =
      known.get(mapping) ??
      Array.from(mapping, ([name, values]) => ({
        ...fatally(EXIT.unreadable, () => targetOf(String(name), node, playRun), locationOf(mapping, name)),
        values,
      }))
    known.set(mapping, entries)
    return entries
  })
}

function targetOf(name: string, node: Node, playRun: PlayRun): Omit<Defaults, 'values'> {
  if (!name.startsWith('group/')) {
    const resolved = resolveAction(name, node, playRun)
    if (!resolved) throw unknownModule(name, playRun)
    return { key: resolved.name, isGroup: false, appliesTo: action => action === resolved.name }
  }
  return { ...actionGroup(name.slice('group/'.length), node, playRun), isGroup: true }
}
