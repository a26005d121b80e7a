import path from 'node:path'
import type { Awaitable } from '../../templating/awaitable.js'
import type { Dict } from '../../values/value.js'
import type { Group, InventoryHost } from '../inventory/inventory.js'
import { DISK, filesNamed } from '../paths.js'
import { builtInName } from '../settings/python-plugins.js'
import { combined } from './layers.js'
import { PluginVars, type Question, type Run, type Stage } from './plugin-vars.js'

type Kind = Question['kind']

/** What the Python plugins were last asked about a host. */
interface Prepared {
  stamp: string
  groups: string[]
}

const questionsAbout = (folders: string[], kind: Kind, names: string[]): Question[] =>
  folders.map(folder => ({ folder, kind, names }))

/** Each host's variables from the inventory, `group_vars`, `host_vars` and Python vars plugins, kept until they change. */
export class InventoryVars {
  private readonly files = new Map<string, Dict[]>()
  private readonly plugins = { inventory: new PluginVars('inventory'), task: new PluginVars('task') }
  private known = new WeakMap<InventoryHost, { stamp: string; vars: Dict }>()
  private prepared = new WeakMap<InventoryHost, Prepared>()
  private pluginCount = 0

  constructor(private readonly options = { readsFiles: true }) {}

  /** `playFolders` are those whose `group_vars` and `host_vars` count besides the inventory's. */
  of(run: Run, host: InventoryHost, playFolders: string | string[]): Dict {
    const stamp = `${run.inventory.revision} ${String(playFolders)}`
    const known = this.known.get(host)
    if (known?.stamp === stamp) return known.vars
    const vars = combined(this.layersOf(run, host, [playFolders].flat()), run.options.settings.mergesHashes)
    this.known.set(host, { stamp, vars })
    return vars
  }

  /** Asks the Python vars plugins of a stage about every group and every host, one at a time. */
  async prepareEach(run: Run, stage: Stage, folders: string[]): Promise<void> {
    if (!this.usesPlugins(run)) return
    const about = (kind: Kind, all: Map<string, unknown>): Question[] =>
      [...all.keys()].flatMap(name => questionsAbout(folders, kind, [name]))
    const { groups, hosts } = run.inventory
    await this.plugins[stage].fetch(run, [...about('group', groups), ...about('host', hosts)])
  }

  /**
   * Asks the Python vars plugins about these hosts, which must come before `of`. Only hosts that are used are asked
   * about: the others' files may be encrypted with keys that this user lacks.
   */
  prepare(run: Run, hosts: InventoryHost[], playFolders: string[]): Awaitable<void> {
    if (!this.usesPlugins(run)) return undefined
    // An included role may bring a plugin.
    if (this.pluginCount !== run.pythonPlugins.vars.length) this.forgetAnswers()
    this.pluginCount = run.pythonPlugins.vars.length
    const { inventory } = run
    const stamp = `${inventory.revision} ${String(playFolders)}`
    const due = hosts
      .filter(host => this.prepared.get(host)?.stamp !== stamp)
      .map(host => ({ host, groups: inventory.groupsOf(host).map(group => group.name) }))
    if (due.length === 0) return undefined
    const folders = [...inventory.folders, ...playFolders]
    const questions = due.flatMap(({ host, groups }) => [
      ...questionsAbout(folders, 'group', groups),
      ...questionsAbout(folders, 'host', [host.name]),
    ])
    const all = questionsAbout(folders, 'group', ['all'])
    const { task } = this.plugins
    return task.fetch(run, [...all, ...questions], playFolders.at(-1)).then(async () => {
      // Under the free strategy, another host may have included such a role meanwhile.
      if (task !== this.plugins.task) return this.prepare(run, hosts, playFolders)
      for (const { host, groups } of due) {
        this.prepared.set(host, { stamp, groups })
        this.known.delete(host)
      }
    })
  }

  /** Has the plugins of the task stage asked afresh. */
  forgetAnswers(): void {
    this.plugins.task = new PluginVars('task')
    this.prepared = new WeakMap()
  }

  /** After a look ahead: an earlier play may yet write a host's files. */
  forgetFiles(): void {
    this.files.clear()
    this.known = new WeakMap()
  }

  /** What the plugins of both stages give one group or host. */
  ownLayers(run: Run, folders: string[], kind: Kind, name: string): Dict[] {
    return questionsAbout(folders, kind, [name]).flatMap(question => [
      ...this.fromPlugins(run, 'inventory', question, false),
      ...this.fromPlugins(run, 'task', question, true),
    ])
  }

  private usesPlugins(run: Run): boolean {
    return run.pythonPlugins.vars.length > 0 && this.options.readsFiles
  }

  /** `asked` is what Python was asked in the question's place. */
  private fromPlugins(run: Run, stage: Stage, question: Question, hasFiles: boolean, asked = question): Dict[] {
    const layers = this.plugins[stage].get(asked) ?? []
    const ordered = layers.includes(null) ? layers : [...layers, null]
    return ordered.flatMap(layer => layer ?? (hasFiles ? this.filesOf(run, question) : []))
  }

  private filesOf({ options, sources, pythonPlugins }: Run, { folder, kind, names }: Question): Dict[] {
    const { config } = options.settings
    const isEnabled = config.get('VARIABLE_PLUGINS_ENABLED').some(name => builtInName(name) === 'host_group_vars')
    if (!isEnabled || !this.options.readsFiles || pythonPlugins.find('vars', 'host_group_vars')) return []
    const read = (base: string): Dict[] => {
      const found =
        this.files.get(base) ??
        filesNamed(base, DISK, config.get('YAML_FILENAME_EXTENSIONS')).map(file => sources.readVariables(file))
      this.files.set(base, found)
      return found
    }
    const inside = names.filter(name => !/^\/|(^|\/)\.\.(\/|$)/.test(name))
    return inside.flatMap(name => read(path.join(folder, `${kind}_vars`, name)))
  }

  private layersOf(run: Run, host: InventoryHost, playFolders: string[]): Dict[] {
    const { inventory } = run
    const groups = inventory.groupsOf(host)
    const names = groups.map(group => group.name)
    const { config } = run.options.settings
    const stage = config.get('vars.host_group_vars.stage') || config.get('RUN_VARS_PLUGINS')
    // Files that are read with the inventory count as part of it.
    const isEarly = ['start', 'inventory', 'all'].includes(stage)
    const isLate = !['start', 'inventory'].includes(stage)
    const early = ({ name, vars }: Group | InventoryHost, kind: Kind): Dict[] => [
      vars,
      ...questionsAbout(inventory.folders, kind, [name]).flatMap(each =>
        this.fromPlugins(run, 'inventory', each, isEarly),
      ),
    ]
    const late = (folders: string[], kind: Kind, of: string[], asked = of): Dict[] =>
      questionsAbout(folders, kind, of).flatMap(each =>
        this.fromPlugins(run, 'task', each, isLate, { ...each, names: asked }),
      )
    // Within the task that puts a host into a group, the plugins have not heard of that yet.
    const askedGroups = this.prepared.get(host)?.groups
    const ofGroups = new Map(
      Object.entries({
        all_inventory: () => early(inventory.all, 'group'),
        groups_inventory: () => groups.flatMap(group => early(group, 'group')),
        all_plugins_inventory: () => late(inventory.folders, 'group', ['all']),
        all_plugins_play: () => late(playFolders, 'group', ['all']),
        groups_plugins_inventory: () => late(inventory.folders, 'group', names, askedGroups),
        groups_plugins_play: () => late(playFolders, 'group', names, askedGroups),
      }),
    )
    return [
      ...config.get('VARIABLE_PRECEDENCE').flatMap(source => ofGroups.get(source)?.() ?? []),
      ...early(host, 'host'),
      ...late([...inventory.folders, ...playFolders], 'host', [host.name]),
    ]
  }
}
