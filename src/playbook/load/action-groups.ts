import once from 'lodash/once.js'
import { OWN_ACTION_GROUPS } from '../../module/action-groups.js'
import { InputError } from '../../values/input-error.js'
import { memberOf } from '../../values/members.js'
import { findAction } from '../actions/index.js'
import type { Node } from '../model.js'
import type { PlayRun, Run } from '../run/state.js'
import { BUILTIN, QUALIFIED, qualifiedNames } from './collections.js'
import { collectionHint, nearCollection } from './unknown-names.js'

type Test = (action: string) => boolean

/** The action groups of the collections that are built in: their names, and a pattern for the names of our modules. */
const OWN_GROUPS: [group: RegExp, members: RegExp][] = [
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
  ['gcp', ['google.cloud']],
  ['k8s', ['kubernetes.core', 'community.kubevirt']],
  ['os', ['openstack.cloud']],
  ['ovirt', ['ovirt.ovirt']],
  ['vmware', ['community.vmware']],
])

/** Which modules `group/NAME` gives defaults to, and one key for it however it is spelt. */
export function actionGroup(name: string, node: Node, { run, play }: PlayRun): { key: string; appliesTo: Test } {
  const own = ownMembers(name)
  const short = name.replace(`${BUILTIN}.`, '')
  const moved = MOVED_GROUPS.get(short)?.map(collection => `${collection}.${short}`)
  if (own ?? moved) {
    // Finding these starts Python, and they hold none of our modules but those of `own`.
    const theirs = once(() => membersOf(moved ?? [name], run))
    const appliesTo: Test = action => isOwnMember(own, action) || (isForeign(action) && theirs()(action))
    return { key: own?.source ?? short, appliesTo }
  }
  const full = qualifiedNames(name, node, play.folder).find(each => run.collections.groupOf(each))
  if (full) return { key: full, appliesTo: membersOf([full], run) }
  // None of the modules of a collection that is not installed can run, so its defaults are not missed.
  const hint = collectionHint(name, run)
  if (hint && !nearCollection(name.split('.', 2).join('.'), run)) return { key: name, appliesTo: () => false }
  throw new InputError(
    `There is no action group '${name}'.${hint || ' Check its name, and that its collection is installed.'}`,
  )
}

const ownMembers = (group: string): RegExp | undefined => OWN_GROUPS.find(([names]) => names.test(group))?.[1]

const isOwnMember = (members: RegExp | undefined, action: string): boolean =>
  members?.test(action.replace(/^ansible\.legacy\./, '')) ?? false

/** Ours go by their short names. */
const isForeign = (action: string): boolean => QUALIFIED.test(action) && !action.startsWith('ansible.legacy.')

/** With those of the groups that these extend. As in Ansible, a group or a member that is missing is passed over. */
function membersOf(first: string[], run: Run): Test {
  const groups = new Set(first)
  const names = new Set<string>()
  for (const group of groups) {
    const qualify = (name: unknown): string =>
      QUALIFIED.test(String(name)) ? String(name) : `${QUALIFIED.exec(group)?.[1]}.${String(name)}`
    for (const entry of run.collections.groupOf(group) ?? []) {
      if (typeof entry === 'string') names.add(endOf(qualify(entry), run))
      const extended = memberOf(memberOf(entry, 'metadata'), 'extend_group') ?? []
      for (const each of [extended].flat()) groups.add(qualify(each))
    }
  }
  const own = Array.from(groups, ownMembers)
  return action => names.has(action) || own.some(members => isOwnMember(members, action))
}

/** Not `resolveAction`: a group may have hundreds of members, and a deprecated one is no concern of the play's. */
function endOf(name: string, run: Run, depth = 0): string {
  const { collections, modules } = run
  const own = findAction(name) ?? modules.registry.ownEntry(name)
  if (own || depth > 20) return own?.name ?? name
  const moduleRoute = collections.routeOf('module', name)
  const next =
    moduleRoute?.redirect ?? (!run.plugins.fileOf('module', name) && collections.routeOf('action', name)?.redirect)
  return next ? endOf(next, run, depth + 1) : name
}
