import type { Registry, RegistryEntry } from '../../module/registry.js'
import { InputError } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import { ACTIONS, findAction } from '../actions/index.js'
import type { Node, Task } from '../model.js'
import type { PlayRun, Run } from '../run/state.js'
import { mayBeAnsibles, routeOf } from './ansible-modules.js'
import { qualifiedNames } from './collections.js'

export type ActionRef = Pick<RegistryEntry, 'name' | 'freeForm'> & Pick<Task, 'refusal'>

/** The action or module that a name means at this place. One that only Ansible can run comes with a `refusal`. */
export function resolveAction(name: string, node: Node, { run, play }: PlayRun): ActionRef | undefined {
  if (run.rejectedModules.has(name))
    throw new InputError(`The module '${name}' is on the module_rejectlist of plugin_filters_cfg. Use another.`)
  const short = name.replace(/^ansible\.legacy\./, '')
  const action = findAction(name)
  if (action) {
    const refusal = run.plugins.refusalOf('action', short)
    return refusal ? { name, refusal } : action
  }
  const ours = run.modules.registry.find(name)
  if (ours && (short.includes('.') || ours.supersedes)) return ours
  const qualified = short === name ? qualifiedNames(name, node, play.folder) : []
  for (const candidate of [...qualified, short]) {
    const found = findOutside(candidate, run, [])
    if (!found) continue
    // Repositories often carry the Python original of one of our modules. If it cannot run, ours is used. An action
    // plugin with the name of one of Ansible's own is there to do something else.
    const overrides =
      run.plugins.refusalOf('action', candidate) && run.modules.registry.find(`ansible.builtin.${short}`)
    return found.refusal && ours && !overrides ? ours : found
  }
  if (ours) return ours
  const isKnown = mayBeAnsibles(name, run) || (qualified.some(each => mayBeAnsibles(each, run)) && !typoIn(name, run))
  if (!isKnown) return undefined
  return {
    name: name.replace(/^ansible\.(builtin|legacy)\./, ''),
    refusal: `trueup cannot run the module '${name}'. 'trueup doc' lists those that it can.`,
  }
}

/** Looks in collections and in the user's own folders. `seen` has the names that redirected to this one. */
function findOutside(name: string, run: Run, seen: string[]): ActionRef | undefined {
  const { registry } = run.modules
  const known = name.includes('.') ? (findAction(name) ?? registry.find(name)) : undefined
  if (known) return known
  const { redirect, actionPlugin } = routeOf(name, run) ?? {}
  if (redirect && !seen.includes(redirect)) return findOutside(redirect, run, [...seen, name])
  if (actionPlugin)
    return { name, refusal: `'${name}' needs the Python action plugin ${actionPlugin}, which only Ansible can run.` }
  try {
    const theirs = run.plugins.findModule(name)
    return theirs && register(theirs, registry)
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    return { name, refusal: error.message }
  }
}

/** A user's module with the name of a built-in one goes by `ansible.legacy.NAME`, so that the other stays within reach. */
function register(theirs: RegistryEntry, registry: Registry): RegistryEntry {
  const shadowed = registry.entries.find(ours => ours.name === theirs.name)
  const entry = shadowed ? { ...theirs, name: `ansible.legacy.${theirs.name}`, freeForm: shadowed.freeForm } : theirs
  registry.add(entry)
  return entry
}

const typoIn = (name: string, run: Run): string =>
  suggest(name, [
    ...ACTIONS.flatMap(action => [action.name, `ansible.builtin.${action.name}`]),
    ...run.modules.registry.names,
  ])

export function unknownModule(name: string, { run }: PlayRun): InputError {
  if (/^(ansible\.builtin\.)?include$/.test(name))
    return new InputError("'include' is gone from Ansible. Use include_tasks or import_tasks.")
  return new InputError(`There is no module '${name}'.${typoIn(name, run)} 'trueup doc' lists them all.`)
}
