import path from 'node:path'
import { OWN_ACTION_GROUPS } from '../../module/action-groups.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { isDict, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { EXIT, fatally } from '../errors.js'
import { listed, settersOf, type Node, type Task } from '../model.js'
import { isFile } from '../paths.js'
import type { Stage } from '../run/state.js'
import { qualifiedNames } from './collections.js'
import { findCallee, unknownModule } from './module-names.js'

/** The action groups of the collections that are built in, as patterns of module names. */
const GROUPS: [group: RegExp, members: RegExp][] = [
  [/^((kubernetes\.core|community\.kubernetes|ansible\.builtin|trueup\.modules)\.)?k8s$/, OWN_ACTION_GROUPS.k8s],
  [/^((kubernetes\.core|community\.kubernetes|ansible\.builtin|trueup\.modules)\.)?helm$/, OWN_ACTION_GROUPS.helm],
  [/^((community\.okd|trueup\.modules)\.okd|redhat\.openshift\.openshift)$/, OWN_ACTION_GROUPS.okd],
  [/^trueup\.modules\.oc$/, OWN_ACTION_GROUPS.oc],
  [/^((google\.cloud|ansible\.builtin|trueup\.modules)\.)?gcp$/, OWN_ACTION_GROUPS.gcp],
]

interface Defaults {
  /** One key for each module or group, however it is spelt. */
  key: string
  isGroup: boolean
  covers(action: string): boolean
  values: Value
}

const known = new WeakMap<Dict, Defaults[]>()

/** The arguments that `module_defaults` gives a task, weakest first. An inner entry replaces an outer one whole. */
export function defaultsFor(task: Task, stage: Stage): Value[] {
  const givers = settersOf(task, 'module_defaults')
  if (givers.length === 0) return []
  const entries = new Map(givers.flatMap(node => defaultsOf(node, stage)).map(each => [each.key, each]))
  return [...entries.values()]
    .filter(each => each.covers(task.action))
    .sort((a, b) => Number(b.isGroup) - Number(a.isGroup))
    .map(each => each.values ?? new Map())
}

/** A misspelt name is refused: the task would else go without, say, its kubeconfig. */
function defaultsOf(node: Node, stage: Stage): Defaults[] {
  return listed(node.keywords.get('module_defaults')).flatMap(mapping => {
    if (!isDict(mapping))
      throw new InputError(
        "'module_defaults' must be a mapping, with its names written out.",
        locationOf(node.keywords, 'module_defaults'),
      )
    const entries =
      known.get(mapping) ??
      Array.from(mapping, ([name, values]) => ({
        ...fatally(EXIT.unreadable, () => targetOf(String(name), node, stage), locationOf(mapping, name)),
        values,
      }))
    known.set(mapping, entries)
    return entries
  })
}

function targetOf(name: string, node: Node, stage: Stage): Omit<Defaults, 'values'> {
  if (!name.startsWith('group/')) {
    const callee = findCallee(name, node, stage)
    if (!callee) throw unknownModule(name, stage)
    return { key: callee.name, isGroup: false, covers: action => action === callee.name }
  }
  const group = name.slice('group/'.length)
  const pattern = GROUPS.find(([names]) => names.test(group))?.[1]
  if (pattern) return { key: pattern.source, isGroup: true, covers: action => pattern.test(action) }
  const members = membersOf(group, node, stage, [])
  return { key: name, isGroup: true, covers: action => members.includes(action) }
}

function membersOf(group: string, node: Node, stage: Stage, seen: string[]): string[] {
  const { run, play } = stage
  const found = qualifiedNames(group, node, play.folder)
    .map(name => run.collections.locate(name))
    .find(Boolean)
  const file = found && path.join(found.folder, 'meta/runtime.yml')
  const groups = file && isFile(file) ? run.sources.readVariables(file).get('action_groups') : undefined
  const members = found && isDict(groups) ? groups.get(found.name) : undefined
  if (!found || members === undefined)
    throw new InputError(`There is no action group '${group}'. Check its name, and that its collection is installed.`)
  const qualify = (name: Value): string =>
    toText(name).includes('.') ? toText(name) : `${found.collection}.${toText(name)}`
  return listed(members).flatMap(member => {
    if (!isDict(member)) return findCallee(qualify(member), node, stage)?.name ?? []
    const metadata = member.get('metadata')
    const extended = listed(isDict(metadata) ? metadata.get('extend_group') : null).map(qualify)
    return extended.filter(name => !seen.includes(name)).flatMap(name => membersOf(name, node, stage, [...seen, name]))
  })
}
