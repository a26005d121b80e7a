import { INSTALL_ADVICE } from '../../python/install.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { findAction } from '../actions/index.js'
import { writtenArguments, type Task } from '../model.js'
import { inherited } from '../run/keywords.js'
import { HostOptions } from '../run/remote/host-options.js'
import { pluginsFor, routeOf, touchesHost, type Route } from '../run/remote/route.js'
import { stateOf, type HostState, type PlayRun, type Run } from '../run/state.js'
import { staticTemplar, variablesSetBy } from './includes.js'

/** What is known, before the run, of how a task reaches its hosts. */
export interface Outlook {
  /** Its module may be Ansible's, which has more arguments than ours. */
  mayBeRemote: boolean
  /** Why it cannot reach one of them. Each reason is given once, unless it later becomes certain. */
  refusal?: string
  isCertain: boolean
}

/** What the tasks so far may do to variables, in any play of a run. */
interface Past {
  setByTasks: Set<string>
  /** Any variable may be set. */
  isOpen: boolean
}

const pasts = new WeakMap<Run, Past>()

/** Give it a play's tasks in their order, since one may set how the next is run. */
export class Routes {
  private readonly given = new Set<string>()
  private readonly past: Past

  constructor(
    readonly playRun: PlayRun,
    private readonly hosts: (HostState | undefined)[],
  ) {
    const { run, play } = playRun
    this.past = pasts.get(run) ?? { setByTasks: new Set(), isOpen: false }
    pasts.set(run, this.past)
    const hasLateVariables = play.keywords.has('vars_files') || play.keywords.has('vars_prompt')
    this.past.isOpen ||= hasLateVariables || run.pythonPlugins.vars.length > 0
  }

  /** Nothing is certain any more. */
  get isOpen(): boolean {
    return this.past.isOpen
  }

  /** Takes in what a task may set. */
  pass(task: Task): void {
    for (const name of variablesSetBy(task)) this.past.setByTasks.add(name)
    this.past.isOpen ||= mayChangeHosts(task)
  }

  async outlookOf(task: Task, isReached: boolean): Promise<Outlook> {
    const outlook: Outlook = { mayBeRemote: false, isCertain: false }
    if (!touchesHost(task) || task.refusal) return outlook
    for (const host of this.hosts) {
      const { mayBeRemote, refusal, isCertain } = await this.onHost(task, host)
      outlook.mayBeRemote ||= mayBeRemote
      const keys = [`true ${refusal}`, `${isCertain && isReached} ${refusal}`]
      if (!refusal || keys.some(key => this.given.has(key))) continue
      this.given.add(keys[1] ?? '')
      return { mayBeRemote, refusal, isCertain }
    }
    return outlook
  }

  private async onHost(task: Task, own: HostState | undefined): Promise<Outlook> {
    const { playRun } = this
    const { run } = playRun
    let isCertain = !this.past.isOpen
    const onRead = (name: string, isDefined: boolean): void => {
      isCertain &&= !this.past.setByTasks.has(name) && (isDefined || OF_A_ROUTE.test(name))
    }
    let [host, route]: [HostState | undefined, Route | undefined] = [own, undefined]
    let options: HostOptions
    try {
      const name = toText(
        (await inherited(task, 'delegate_to', staticTemplar(playRun, task, own, onRead)))?.value ?? '',
      )
      if (name) host = stateOf(run, run.inventory.find(name) ?? { name, vars: new Map(), groups: new Set() })
      options = new HostOptions(staticTemplar(playRun, task, host, onRead), run.options.settings.config)
      route = await routeOf(task, options, run)
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      return { mayBeRemote: Boolean(run.installs.first), isCertain: false }
    }
    if (!route) return { mayBeRemote: false, isCertain }
    // With no inventory, ssh is only the default.
    isCertain &&= host !== undefined
    const isKnown = host !== undefined || route.connection !== 'ssh'
    const mayBeRemote = isAnsibles(task, playRun) && (isKnown || Boolean(run.installs.first))
    try {
      await pluginsFor(route, options, run)
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      return { mayBeRemote, isCertain, refusal: error.message }
    }
    if (!mayBeRemote || run.installs.first) return { mayBeRemote, isCertain }
    const where = route.connection === 'local' ? 'as another user' : 'on another host'
    return { mayBeRemote, isCertain, refusal: `Tasks ${where} need Ansible. ${INSTALL_ADVICE}` }
  }
}

/** It is usual for these to be unset. Any other may be a fact, or an item. */
const OF_A_ROUTE = /^ansible_(become\w*|su(do)?_user|ssh_user|shell_type)$/

function mayChangeHosts(task: Task): boolean {
  if (task.action === 'meta') return writtenArguments(task).get('_raw_params') === 'refresh_inventory'
  return Boolean(task.plugin) || /^(add_host|group_by|include_\w+)$/.test(task.action)
}

/** Our modules for clusters stay ours on any host. */
const isAnsibles = ({ action }: Task, { run }: PlayRun): boolean =>
  Boolean(findAction(action) ?? run.modules.registry.ownEntry(`ansible.builtin.${action}`)) ||
  !run.modules.registry.ownEntry(action)
