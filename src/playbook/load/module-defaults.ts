import path from 'node:path'
import { OWN_ACTION_GROUPS } from '../../module/action-groups.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { isDict, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { EXIT, fatally } from '../errors.js'
import { listed, settersOf, type Node, type Task } from '../model.js'
import { isFile } from '../paths.js'
import type { PlayRun, Run } from '../run/state.js'
import { qualifiedNames } from './collections.js'
import { resolveAction, unknownModule } from './module-names.js'
import { missingPart } from './without-ansible.js'

/** The action groups of the collections that are built in, as patterns of module names. */
const GROUPS: [group: RegExp, members: RegExp][] = [
  [/^((kubernetes\.core|community\.kubernetes|ansible\.builtin|trueup\.modules)\.)?k8s$/, OWN_ACTION_GROUPS.k8s],
  [/^((kubernetes\.core|community\.kubernetes|ansible\.builtin|trueup\.modules)\.)?helm$/, OWN_ACTION_GROUPS.helm],
  [/^((community\.okd|trueup\.modules)\.okd|redhat\.openshift\.openshift)$/, OWN_ACTION_GROUPS.okd],
  [/^trueup\.modules\.oc$/, OWN_ACTION_GROUPS.oc],
  [/^((google\.cloud|ansible\.builtin|trueup\.modules)\.)?gcp$/, OWN_ACTION_GROUPS.gcp],
]

/** Groups that moved to collections, and kept their short names. */
const MOVED_GROUPS = new Map([
  ['acme', ['community.crypto']],
  ['aws', ['amazon.aws', 'community.aws']],
  ['azure', ['azure.azcollection']],
  ['cpm', ['wti.remote']],
  ['docker', ['community.docker']],
  ['os', ['openstack.cloud']],
  ['ovirt', ['ovirt.ovirt']],
  ['vmware', ['community.vmware']],
])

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
  const group = name.slice('group/'.length)
  const pattern = GROUPS.find(([names]) => names.test(group))?.[1]
  if (pattern)
    return {
      key: pattern.source,
      isGroup: true,
      appliesTo: action => pattern.test(action.replace(/^ansible\.legacy\./, '')),
    }
  const short = group.replace(/^ansible\.builtin\./, '')
  const groups = MOVED_GROUPS.get(short)?.map(collection => `${collection}.${short}`) ?? [group]
  const members = groups.flatMap(each => membersOf(each, node, playRun, []))
  // A group may have hundreds of members, and only those that redirect go by another name.
  const names = new Set(members.map(each => endOf(each, playRun.run)))
  return { key: name, isGroup: true, appliesTo: action => names.has(action) }
}

function endOf(name: string, run: Run, depth = 0): string {
  const own = run.modules.registry.ownEntry(name)
  const next = !own && depth < 20 && run.collections.routeOf('module', name)?.redirect
  return next ? endOf(next, run, depth + 1) : (own?.name ?? name)
}

function membersOf(group: string, node: Node, playRun: PlayRun, seen: string[]): string[] {
  const { run, play } = playRun
  const found = qualifiedNames(group, node, play.folder)
    .map(name => run.collections.locate(name))
    .find(Boolean)
  const file = found && path.join(found.folder, 'meta/runtime.yml')
  const groups = file && isFile(file) ? run.sources.readVariables(file).get('action_groups') : undefined
  const members = found && isDict(groups) ? groups.get(found.name) : undefined
  // Its collection is not installed, so it has none of the modules that run here.
  if (!found && group.includes('.') && missingPart('module', group, run)) return []
  if (!found || members === undefined)
    throw new InputError(`There is no action group '${group}'. Check its name, and that its collection is installed.`)
  const qualify = (name: Value): string =>
    toText(name).includes('.') ? toText(name) : `${found.collection}.${toText(name)}`
  return listed(members).flatMap(member => {
    if (!isDict(member)) return qualify(member)
    const metadata = member.get('metadata')
    const extended = listed(isDict(metadata) ? metadata.get('extend_group') : null).map(qualify)
    return extended
      .filter(name => !seen.includes(name))
      .flatMap(name => membersOf(name, node, playRun, [...seen, name]))
  })
}
