import path from 'node:path'
import { InputError, formatLocation } from '../../values/input-error.js'
import { Inventory } from '../inventory/inventory.js'
import { loadInventory } from '../inventory/load.js'
import { Collections, addPluginFolders } from '../load/collections.js'
import { loadExtraVars } from '../load/extra-vars.js'
import { addPlaybookFolder } from '../load/plays.js'
import { isFile, isFolder } from '../paths.js'
import { Plugins } from '../plugins/plugins.js'
import { Controller } from '../plugins/python/controller.js'
import { checkSettings } from '../settings/check.js'
import { checkCollection, rejectedModules } from '../settings/policy.js'
import { PythonPlugins } from '../settings/python-plugins.js'
import { FactCache } from '../variables/fact-cache.js'
import { InventoryVars } from '../variables/inventory-vars.js'
import { ansibleVersion } from '../variables/magic.js'
import type { Run } from './state.js'

/** Checks the settings, and reads what every command needs: plugins' folders, extra variables, the inventory. */
export async function openRun(
  parts: Pick<Run, 'options' | 'sources' | 'modules' | 'installs' | 'workers' | 'agents' | 'emit'>,
): Promise<Run> {
  const { options, sources, installs, workers, modules, emit } = parts
  const { legacy, settings } = options
  const { config } = settings
  const warn = (message: string): void => emit({ event: 'warning', message })
  checkSettings(settings, legacy).forEach(warn)
  sources.onRepeatedKey = (key, location) => {
    const reaction = config.get('DUPLICATE_YAML_DICT_KEY')
    const message = `Found duplicate mapping key '${key}'.`
    if (reaction === 'error') throw new InputError(`${message} Remove one: duplicate_dict_key is error.`, location)
    if (reaction === 'warn') warn(`${formatLocation(location)}: ${message} Only the last value counts.`)
  }
  const { env, check, diff, verbosity, tags, skipTags } = options
  const flags = { check, diff, verbosity, tags, skip_tags: skipTags }
  const collectionRoots = (): string[] => [...new Set(run.collections.roots.filter(isFolder))]
  const controller = new Controller({ installs, workers, modules, config, env, emit, flags, collectionRoots })
  const plugins = new Plugins(controller)
  plugins.ignoredEndings = config.given('MODULE_IGNORE_EXTS') ?? []
  for (const type of ['module', 'module_utils', 'filter', 'test', 'action', 'lookup', 'connection', 'become'] as const)
    for (const folder of settings.pluginFolders[type]) plugins.addConfiguredFolder(type, folder)
  // Ansible takes these up before it reads any role.
  for (const file of options.playbooks.filter(isFile)) addPluginFolders(plugins, path.dirname(file))
  for (const folder of options.modulePath) plugins.addFolder('module', folder)
  const run: Run = {
    ...parts,
    controller,
    plugins,
    collections: new Collections(
      settings.collectionsPath,
      plugins,
      installs,
      config.get('COLLECTIONS_SCAN_SYS_PATH'),
      folder => checkCollection(config, folder, ansibleVersion(legacy)),
    ),
    pythonPlugins: new PythonPlugins(config, warn, collection =>
      Boolean(installs.first && (!collection || run.collections.folderOf(collection))),
    ),
    rejectedModules: rejectedModules(config, warn),
    factCache: new FactCache(config, { legacy, warn, secrets: modules.secrets }),
    inventory: new Inventory(),
    inventoryEdits: [],
    inventoryVars: new InventoryVars(),
    extraVars: loadExtraVars(parts),
    hosts: new Map(),
    jobs: new Map(),
    forecasts: new Map(),
    stats: { run: new Map(), hosts: new Map() },
    unstoredPasswords: new Map(),
    hasWouldBeChanges: false,
    hasDrift: false,
    textResults: new Set(),
    printedTexts: new Map(),
    startAtTask: options.startAtTask,
    isStepping: options.step,
  }
  for (const chosen of [run.extraVars.get('ansible_python_interpreter'), config.given('INTERPRETER_PYTHON')])
    if (typeof chosen === 'string') installs.prefer(chosen)
  if (!options.inspect.length) sources.onYaml = text => plugins.expect(text)
  const folders = options.playbooks.filter(isFile).map(file => path.dirname(path.resolve(file)))
  for (const folder of folders.concat(options.playbookFolder ?? [])) addPlaybookFolder(run, folder)
  run.pythonPlugins.addConfigured()
  Object.assign(run, await loadInventory(run, !options.flushCache))
  if (options.flushCache) for (const host of ['localhost', ...run.inventory.hosts.keys()]) run.factCache.remove(host)
  return run
}
