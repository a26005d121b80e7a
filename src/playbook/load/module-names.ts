import type { RegistryEntry } from '../../module/registry.js'
import { InputError } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import { ACTIONS, findAction } from '../actions/index.js'
import type { Node } from '../model.js'
import type { PlayRun } from '../run/state.js'
import { qualifiedNames } from './collections.js'

export type ActionRef = Pick<RegistryEntry, 'name' | 'freeForm'>

/** The action or module that a name means at this place. */
export function resolveAction(name: string, node: Node, { run, play }: PlayRun): ActionRef | undefined {
  const action = findAction(name)
  if (action) return action
  const { registry } = run.modules
  const ours = registry.find(name)
  if (ours && (name.includes('.') || ours.supersedes)) return ours
  for (const candidate of [...qualifiedNames(name, node, play.folder), name.replace(/^ansible\.legacy\./, '')]) {
    if (candidate.includes('.') && registry.find(candidate)) return registry.find(candidate)
    run.collections.locate(candidate)
    const theirs = theirsOrOurs(() => run.plugins.findModule(candidate), ours)
    if (!theirs) continue
    if (theirs !== ours) registry.add(theirs)
    return theirs
  }
  return ours
}

/** Repositories often carry the Python original of one of our modules. If it cannot run, ours is used. */
function theirsOrOurs(find: () => RegistryEntry | undefined, ours?: RegistryEntry): RegistryEntry | undefined {
  try {
    return find()
  } catch (error) {
    if (ours && error instanceof InputError) return ours
    throw error
  }
}

export function unknownModule(name: string, { run }: PlayRun): InputError {
  if (/^(ansible\.builtin\.)?include$/.test(name))
    return new InputError("'include' is gone from Ansible. Use include_tasks or import_tasks.")
  const advice = suggest(name, [...ACTIONS.map(action => action.name), ...run.modules.registry.names])
  return new InputError(`There is no module '${name}'.${advice} 'trueup doc' lists them all.`)
}
