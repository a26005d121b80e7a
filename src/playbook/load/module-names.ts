import fs from 'node:fs'
import path from 'node:path'
import type { RegistryEntry } from '../../module/registry.js'
import { INSTALL_ADVICE } from '../../python/install.js'
import { InputError } from '../../values/input-error.js'
import { ACTIONS, findAction } from '../actions/index.js'
import type { Node, Task } from '../model.js'
import { isFile } from '../paths.js'
import { isJavaScript } from '../plugins/javascript.js'
import { userModule } from '../plugins/user-module.js'
import type { PlayRun, Run } from '../run/state.js'
import { BUILTIN, QUALIFIED, searchedCollections } from './collections.js'
import { findPlugin, fullNameOf, type Search } from './routing.js'
import { didYouMean, missingPart, unknownHint } from './unknown-names.js'

export type ActionRef = Pick<RegistryEntry, 'name' | 'freeForm'> & Pick<Task, 'refusal' | 'plugin'>

const LEGACY = 'ansible.legacy'

/** The executor's own work, which no plugin can take over. */
const STRUCTURAL = /^(meta|(include|import)_(tasks|role))$/

/** The action or module that a name means at this place. One that needs what is not installed comes with a `refusal`. */
export const resolveAction = (name: string, node: Node, { run, play }: PlayRun): ActionRef | undefined =>
  resolveName(name, searchedCollections(node, play.folder), { run, location: node.location })

/** The same, given the collections in which a short name is sought. */
export function resolveName(name: string, collections: string[], search: Search): ActionRef | undefined {
  const { run } = search
  if (run.rejectedModules.has(name))
    throw new InputError(`The module '${name}' is on the module_rejectlist of plugin_filters_cfg. Use another.`)
  if (fullNameOf(name) === `${BUILTIN}.import_playbook`)
    throw new InputError('import_playbook is not a task. Write it beside the plays, or use import_tasks.')
  const action = findAction(name)
  if (!action) return resolve(name, collections, search, true)
  if (STRUCTURAL.test(action.name) || name.startsWith(BUILTIN)) return action
  for (const collection of name === action.name ? collections : []) {
    if (collection === BUILTIN) return action
    if (collection === LEGACY) break
    const found = findOutside(`${collection}.${name}`, { ...search, reach: 'configured' }, true)
    if (found) return found
  }
  const file = run.plugins.fileOf('action', action.name)
  return file ? withPlugin(action, { name: action.name, file }, run) : action
}

/** The same for a module that an action calls, which goes to no action in turn. */
export function resolveModule(name: string, node: Node, { run, play }: PlayRun): string | undefined {
  const found = resolve(name, searchedCollections(node, play.folder), { run }, false)
  if (found?.refusal) throw new InputError(found.refusal)
  return found?.name
}

/** Ansible's own module, even where we have one of that name. */
export function ansiblesModule(name: string, run: Run): string | undefined {
  const { name: found, file } = findPlugin('module', fullNameOf(name), { run }, () => false)
  const entry = file && userModule(`${found} (Python)`, () => file, run)
  if (entry) run.modules.registry.add(entry)
  return entry ? entry.name : undefined
}

/** The same for its action plugin. */
export function ansiblesAction(name: string, run: Run): Task['plugin'] {
  const { name: found, file } = findPlugin('action', fullNameOf(name), { run }, () => false)
  return file ? { name: found, file } : undefined
}

const withoutLegacy = (name: string): string => name.replace(/^ansible\.legacy\./, '')

/** The file of a module that is not ours, by the name that `resolveAction` gave. */
export function moduleFileOf(name: string, run: Run): string | undefined {
  const isOurs = !name.startsWith(LEGACY) && (findAction(name) ?? run.modules.registry.ownEntry(name))
  return isOurs ? undefined : run.plugins.fileOf('module', withoutLegacy(name))
}

function resolve(name: string, collections: string[], search: Search, withActions: boolean): ActionRef | undefined {
  const { run } = search
  const short = withoutLegacy(name)
  const ours = run.modules.registry.ownEntry(name)
  if (ours && (short.includes('.') || ours.supersedes)) return ours
  const searched = short === name && !QUALIFIED.test(name) ? collections : []
  const qualified = searched.map(collection => `${collection}.${name}`)
  const candidates = [...qualified, `${LEGACY}.${short}`].flatMap(each =>
    each === `${LEGACY}.${short}` ? [short, fullNameOf(short)] : each,
  )
  for (const candidate of new Set(candidates)) {
    // Finding Ansible starts Python, which a name of ours is not worth.
    if (ours && candidate === fullNameOf(short) && !run.modules.registry.ownEntry(candidate)) continue
    const found = findOutside(candidate, { ...search, reach: ours ? 'configured' : 'anywhere' }, withActions)
    if (!found) continue
    // Repositories often carry the Python original of one of our modules. If it cannot run, ours is used. An action
    // plugin with the name of one of Ansible's own is there to do something else.
    const overrides = found.plugin && run.modules.registry.ownEntry(`${BUILTIN}.${short}`)
    return found.refusal && ours && !overrides ? ours : { freeForm: ours?.freeForm, ...found }
  }
  if (ours) return ours
  const missing = [fullNameOf(short), ...(didYouMean('module', name, ownNames(run), run, searched) ? [] : qualified)]
    .map(each => missingPart('module', each, run))
    .find(Boolean)
  if (missing) return { name: short.replace(`${BUILTIN}.`, ''), refusal: `The module '${name}' needs ${missing}` }
  return undefined
}

/** Looks in collections and in the user's own folders. */
function findOutside(name: string, search: Search, withActions: boolean): ActionRef | undefined {
  const { run } = search
  const { registry } = run.modules
  const ownOf = (each: string): ActionRef | undefined =>
    each.includes('.') ? ((withActions ? findAction(each) : undefined) ?? registry.ownEntry(each)) : undefined
  const module = findPlugin('module', name, search, each => ownOf(each) !== undefined)
  const ours = ownOf(module.name)
  if (ours) return ours
  const isOurAction = (each: string): boolean =>
    each.includes('.') && Boolean(module.file ? findAction(each) : ownOf(each))
  const actionName = module.actionPlugin && fullNameOf(module.actionPlugin)
  const hasAction = withActions && !(module.file && isJavaScript(module.file))
  const action = hasAction ? findPlugin('action', actionName ?? name, search, isOurAction) : undefined
  if (action && isOurAction(action.name)) return ownOf(action.name)
  const own = { name: nameOf(module.file ? module.name : (action?.name ?? name), run) }
  if (action?.file) return withPlugin(own, { name: action.name, file: action.file }, run)
  if (!module.file) return powerShellModule(module.name, search)
  const missing = actionName && missingPart('action', actionName, run)
  if (missing && hasAction) return { ...own, refusal: `The module '${name}' needs ${missing}` }
  if (actionName && hasAction)
    throw new InputError(`The module '${name}' is run by the action ${actionName}, which does not exist.`)
  try {
    // A role that is loaded later may take the name from a configured folder.
    const entry = userModule(own.name, () => run.plugins.fileOf('module', module.name) ?? '', run)
    registry.add(entry)
    return entry
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    return { ...own, refusal: error.message }
  }
}

/** It is refused only where it is reached, since the playbook's other plays may have no use for Windows. */
function powerShellModule(name: string, { run, reach }: Search): ActionRef | undefined {
  const found = run.collections.locate(name, reach)
  if (!found || !isFile(`${path.join(found.folder, 'plugins/modules', ...found.name.split('.'))}.ps1`)) return undefined
  return { name, refusal: `The module '${name}' is written in PowerShell, which trueup cannot run.` }
}

/** A user's module with the name of one of ours goes by `ansible.legacy.NAME`, so that the other stays within reach. */
const nameOf = (name: string, run: Run): string =>
  run.modules.registry.ownEntry(name) ? `ansible.legacy.${name}` : name

function withPlugin({ name, freeForm }: ActionRef, plugin: NonNullable<Task['plugin']>, run: Run): ActionRef {
  if (/^\s+supports_raw_params\b.*= *True/m.test(fs.readFileSync(plugin.file, 'latin1')))
    freeForm ??= run.modules.registry.ownEntry('command')?.freeForm
  const found = freeForm ? { name, plugin, freeForm } : { name, plugin }
  if (run.installs.first) return found
  return { ...found, refusal: `The action plugin ${plugin.file} needs ansible-core. ${INSTALL_ADVICE}` }
}

const ownNames = (run: Run): string[] => [
  ...ACTIONS.flatMap(action => [action.name, `${BUILTIN}.${action.name}`]),
  ...run.modules.registry.names,
]

/** `collections` are those in which a short name was sought. */
export function unknownModule(name: string, { run }: Pick<PlayRun, 'run'>, collections: string[] = []): InputError {
  if (/^(ansible\.builtin\.)?include$/.test(name))
    return new InputError("'include' is gone from Ansible. Use include_tasks or import_tasks.")
  const hint = unknownHint('module', name, ownNames(run), run, collections)
  return new InputError(`There is no module '${name}'.${hint} 'trueup doc' lists trueup's own.`)
}
