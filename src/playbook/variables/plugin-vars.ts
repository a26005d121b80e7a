import type { Packed } from '../../python/values.js'
import { asDict } from '../../templating/convert.js'
import type { Dict } from '../../values/value.js'
import type { Inventory } from '../inventory/inventory.js'
import { packInventory } from '../inventory/packed.js'
import type { Plugins } from '../plugins/plugins.js'
import type { Controller } from '../plugins/python/controller.js'
import { isSecretStore } from '../plugins/python/secret-stores.js'
import { unpackWritten } from '../plugins/python/written.js'
import type { PythonPlugins } from '../settings/python-plugins.js'
import type { Settings } from '../settings/settings.js'
import type { Sources } from '../sources.js'

/** The parts of a run that the inventory's variables depend on. */
export interface Run {
  inventory: Inventory
  sources: Sources
  plugins: Plugins
  pythonPlugins: PythonPlugins
  controller: Controller
  options: { settings: Settings; signal: AbortSignal }
}

/** When a vars plugin runs: as the inventory is read, or when a task needs a host's variables. */
export type Stage = 'inventory' | 'task'

/** One call of the plugins' `get_vars`. */
export interface Question {
  folder: string
  kind: 'group' | 'host'
  names: string[]
}

/** What each plugin gave, in order. Null stands for `host_group_vars`, whose files we read ourselves. */
export type PluginLayers = (Dict | null)[]

const keyOf = ({ folder, kind, names }: Question): string => [folder, kind, ...names].join('\0')

/** Numbers the states of inventories, so that Python is sent each only once. */
let revisions = 0

/** What Python vars plugins have answered at one stage. Layers are read synchronously, so they are fetched ahead. */
export class PluginVars {
  private readonly answers = new Map<string, PluginLayers>()
  private sent: { inventory: Inventory; revision: number; id: number } | undefined
  /** One call at a time, or each would need a process of its own. */
  private queue: Promise<unknown> = Promise.resolve()

  constructor(private readonly stage: Stage) {}

  get(question: Question): PluginLayers | undefined {
    return this.answers.size ? this.answers.get(keyOf(question)) : undefined
  }

  /** Asks, in one call, those of the questions that have no answer yet. */
  fetch(run: Run, questions: Question[], playFolder = process.cwd()): Promise<void> {
    const fetched = this.queue.then(async () => {
      const open = [...new Map(questions.map(each => [keyOf(each), each]))].filter(([key]) => !this.answers.has(key))
      if (open.length === 0) return
      const asked = open.map(([, question]) => question)
      const answers = await this.ask(run, asked, playFolder)
      for (const [n, [key]] of open.entries()) this.answers.set(key, layersFrom(answers[n] ?? [], run))
    })
    this.queue = fetched.catch(() => undefined)
    return fetched
  }

  private async ask(run: Run, questions: Question[], folder: string): Promise<Answer[]> {
    const { inventory, plugins, pythonPlugins, sources } = run
    if (this.sent?.inventory !== inventory || this.sent.revision !== inventory.revision)
      this.sent = { inventory, revision: inventory.revision, id: ++revisions }
    const folders = { ...plugins.ownFolders, ...pythonPlugins.ownFolders }
    const args = { stage: this.stage, questions, revision: this.sent.id, folders, folder }
    const job = {
      file: pythonPlugins.vars.join(' or '),
      key: 'vars',
      warm: { call: 'inventories.warm', args: {} },
      task: { call: 'vars_plugins.run', args: { ...args, vault_passwords: sources.passwords } },
      sharesProcess: true,
    }
    const answers = { inventory: () => packInventory(inventory) }
    return (await run.controller.run(job, { signal: run.options.signal, answers })) as Answer[]
  }
}

type Answer = ([file: string, variables: Packed] | null)[]

const layersFrom = (answer: Answer, { sources }: Run): PluginLayers =>
  answer.map(layer => {
    if (!layer) return null
    const variables = asDict(unpackWritten(layer[1], sources))
    if (isSecretStore(layer[0])) sources.keepValuesSecret(variables)
    return variables
  })
