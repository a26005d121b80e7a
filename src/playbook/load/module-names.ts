import type { RegistryEntry } from '../../module/registry.js'
import { INSTALL_ADVICE } from '../../python/install.js'
import { InputError } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import { ACTIONS, findAction } from '../actions/index.js'
import type { Node, Task } from '../model.js'
import { isJavaScript } from '../plugins/javascript.js'
import { userModule } from '../plugins/user-module.js'
import type { PlayRun, Run } from '../run/state.js'
import { BUILTIN, qualifiedNames, type Reach } from './collections.js'
import { findPlugin, fullNameOf } from './routing.js'
import { missingPart } from './without-ansible.js'

export type ActionRef = Pick<RegistryEntry, 'name' | 'freeForm'> & Pick<Task, 'refusal' | 'plugin'>

/** The executor's own work, which no plugin can take over. */
const STRUCTURAL = /^(meta|(include|import)_(tasks|role))$/

/** The action or module that a name means at this place. One that needs what is not installed comes with a `refusal`. */
export function resolveAction(name: string, node: Node, playRun: PlayRun): ActionRef | undefined {
  const { run } = playRun
  if (run.rejectedModules.has(name))
    throw new InputError(`The module '${name}' is on the module_rejectlist of plugin_filters_cfg. Use another.`)
  const action = findAction(name)
  if (!action) return resolve(name, node, playRun, true)
  const file = STRUCTURAL.test(action.name) ? undefined : run.plugins.fileOf('action', withoutLegacy(name))
  return file && !name.startsWith(BUILTIN) ? withPlugin(action, { name: action.name, file }, run) : action
}

/** The same for a module that an action calls, which goes to no action in turn. */
export function resolveModule(name: string, node: Node, playRun: PlayRun): string | undefined {
  const found = resolve(name, node, playRun, false)
  if (found?.refusal) throw new InputError(found.refusal)
  return found?.name
}

/** Ansible's own module, even where we have one of that name. */
export function ansiblesModule(name: string, run: Run): string | undefined {
  const { name: found, file } = findPlugin('module', fullNameOf(name), run, () => false)
  const entry = file && userModule(`${found} (Python)`, () => file, run)
  if (entry) run.modules.registry.add(entry)
  return entry ? entry.name : undefined
}

const withoutLegacy = (name: string): string => name.replace(/^ansible\.legacy\./, '')

function resolve(name: string, node: Node, { run, play }: PlayRun, withActions: boolean): ActionRef | undefined {
  const short = withoutLegacy(name)
  const ours = run.modules.registry.ownEntry(name)
  if (ours && (short.includes('.') || ours.supersedes)) return ours
  const qualified = short === name ? qualifiedNames(name, node, play.folder) : []
  // Finding Ansible starts Python, which a name of ours is not worth.
  const candidates = new Set([...qualified, short, ...(ours ? [] : [fullNameOf(short)])])
  for (const candidate of candidates) {
    const found = findOutside(candidate, run, withActions, ours ? 'configured' : 'anywhere')
    if (!found) continue
    // Repositories often carry the Python original of one of our modules. If it cannot run, ours is used. An action
    // plugin with the name of one of Ansible's own is there to do something else.
    const overrides = found.plugin && run.modules.registry.ownEntry(`${BUILTIN}.${short}`)
    return found.refusal && ours && !overrides ? ours : { freeForm: ours?.freeForm, ...found }
  }
  if (ours) return ours
  const missing = [fullNameOf(short), ...(typoIn(name, run) ? [] : qualified)]
    .map(each => missingPart('module', each, run))
    .find(Boolean)
  if (missing) return { name: short.replace(`${BUILTIN}.`, ''), refusal: `The module '${name}' needs ${missing}` }
  return undefined
}

/** Looks in collections and in the user's own folders. */
function findOutside(name: string, run: Run, withActions: boolean, reach: Reach): ActionRef | undefined {
  const { registry } = run.modules
  const ownOf = (each: string): ActionRef | undefined =>
    each.includes('.') ? ((withActions ? findAction(each) : undefined) ?? registry.ownEntry(each)) : undefined
  const module = findPlugin('module', name, run, each => ownOf(each) !== undefined, reach)
  const ours = ownOf(module.name)
  if (ours) return ours
  const isOurAction = (each: string): boolean =>
    each.includes('.') && Boolean(module.file ? findAction(each) : ownOf(each))
  const actionName = module.actionPlugin && fullNameOf(module.actionPlugin)
  const hasAction = withActions && !(module.file && isJavaScript(module.file))
  const action = hasAction ? findPlugin('action', actionName ?? name, run, isOurAction, reach) : undefined
  if (action && isOurAction(action.name)) return ownOf(action.name)
  const own = { name: nameOf(module.file ? module.name : (action?.name ?? name), run) }
  if (action?.file) return withPlugin(own, { name: action.name, file: action.file }, run)
  if (!module.file) return undefined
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

/** A user's module with the name of one of ours goes by `ansible.legacy.NAME`, so that the other stays within reach. */
const nameOf = (name: string, run: Run): string =>
  run.modules.registry.ownEntry(name) ? `ansible.legacy.${name}` : name

function withPlugin({ name }: ActionRef, plugin: NonNullable<Task['plugin']>, run: Run): ActionRef {
  if (run.installs.first) return { name, plugin }
  return { name, plugin, refusal: `The action plugin ${plugin.file} needs ansible-core. ${INSTALL_ADVICE}` }
}

const typoIn = (name: string, run: Run): string =>
  suggest(name, [
    ...ACTIONS.flatMap(action => [action.name, `ansible.builtin.${action.name}`]),
    ...run.modules.registry.names,
    ...run.plugins.namesOf('module'),
  ])

export function unknownModule(name: string, { run }: PlayRun): InputError {
  if (/^(ansible\.builtin\.)?include$/.test(name))
    return new InputError("'include' is gone from Ansible. Use include_tasks or import_tasks.")
  return new InputError(`There is no module '${name}'.${typoIn(name, run)} 'trueup doc' lists them all.`)
}
