import type { Cluster } from '../kube/cluster.js'
import type { ModuleContext, ModuleResult } from '../module/define.js'
import { ModuleFailure } from '../module/failure.js'
import type { Chart } from '../release/charts/chart.js'
import type { Helm } from '../release/helm-cli.js'
import { objectAt, type JsonObject } from '../values/json.js'
import type { DeployArguments } from './arguments.js'
import { withChart } from './chart.js'
import { commandsFor, uninstallCommand } from './commands.js'
import { releaseDiff } from './diff.js'
import { forecastDeployment, forecastUninstall } from './forecast.js'
import { Preview } from './preview.js'
import { Revisions, statusOf, type StoredRevision } from './revisions.js'

const SILENT = { stdout: '', stderr: '' }

/** One task's work on a release. Helm makes the real writes; in check mode, the forecast takes their place. */
export class HelmRelease {
  private readonly revisions: Revisions

  constructor(
    private readonly args: DeployArguments,
    private readonly helm: Helm,
    private readonly cluster: Cluster,
    private readonly ctx: ModuleContext,
  ) {
    this.revisions = new Revisions(cluster, args.release_name, args.release_namespace, ctx.env.HELM_DRIVER)
  }

  ensurePresent(): Promise<ModuleResult> {
    const { args, helm, ctx } = this
    return withChart({ ...args, insecure: args.insecure_skip_tls_verify }, helm, ctx, (chart, values) =>
      this.deploy(chart, values),
    )
  }

  async ensureAbsent(): Promise<ModuleResult> {
    const history = await this.revisions.list()
    const latest = history[0]?.read()
    const uninstall = uninstallCommand(this.args)
    if (!latest || history[0]?.status === 'uninstalled')
      return { ...SILENT, changed: false, command: this.helm.binary, status: this.statusFor(latest, {}) }

    const diff = this.diffOf(latest, undefined)
    if (!this.cluster.dryRun) return { ...(await this.perform(this.helm, uninstall, undefined, history)), diff }
    await forecastUninstall(this.cluster, history)
    return {
      ...SILENT,
      changed: true,
      command: this.helm.commandLine(uninstall),
      status: this.statusFor(latest, {}),
      diff,
    }
  }

  private async deploy(chart: Chart, values: JsonObject): Promise<ModuleResult> {
    const { args, cluster, ctx } = this
    const history = await this.revisions.list()
    const latest = history[0]?.read()
    const state = history[0]?.status ?? 'uninstalled'
    const current = state === 'uninstalled' ? undefined : latest
    const commands = await commandsFor(args, chart, latest, current !== undefined, ctx)
    const { helm } = commands

    const preview = new Preview(commands, chart, cluster, values)
    const isDue = state !== 'deployed' || args.force
    const planned = isDue && !cluster.dryRun ? {} : await preview.plan()
    const command = helm.commandLine(commands.deploy)
    const unwritten = { ...SILENT, command, status: this.statusFor(current, objectAt(planned, 'config')) }
    const keepsDefaults = Boolean(args.reuse_values && !args.reset_values)
    if (current && !isDue && !(await preview.differs(current, planned, keepsDefaults)))
      return { ...unwritten, changed: false }

    if (!cluster.dryRun) {
      const { stored, ...result } = await this.perform(helm, commands.deploy, values, history)
      return { ...result, diff: this.diffOf(current, stored) }
    }
    const next = {
      ...planned,
      name: args.release_name,
      namespace: args.release_namespace,
      version: (history[0]?.number ?? 0) + 1,
      info: { ...objectAt(planned, 'info'), status: 'deployed' },
    }
    await forecastDeployment(cluster, this.revisions, {
      planned: next,
      previous: current,
      crds: current || args.skip_crds ? [] : await preview.crds(),
      createsNamespace: args.create_namespace && !latest,
    })
    return { ...unwritten, changed: true, diff: this.diffOf(current, next) }
  }

  /** A command that fails has changed something if it left its mark on the history. */
  private async perform(
    helm: Helm,
    command: string[],
    values: JsonObject | undefined,
    before: StoredRevision[],
  ): Promise<ModuleResult & { stored?: JsonObject }> {
    this.ctx.progress(`helm ${command[0]} ${this.args.release_name}`)
    const { rc, ...output } = helm.shown(await helm.attempt(command, { values }))
    const [latest] = await this.revisions.list()
    const stored = latest?.read()
    const status = stored ? statusOf(stored) : null
    if (rc === 0) return { ...output, changed: true, status, stored: values && stored }
    const { message, details } = helm.failure({ rc, ...output })
    const changed = latest?.number !== before[0]?.number || latest?.status !== before[0]?.status
    throw new ModuleFailure(message, { ...details, changed, status })
  }

  /** In check mode, kubernetes.core gives `values` a shape of its own. */
  private statusFor(release: JsonObject | undefined, declared: JsonObject): JsonObject | null {
    if (!this.cluster.dryRun) return release ? statusOf(release) : null
    const values = { current: objectAt(release, 'config'), declared }
    return release ? statusOf(release, values) : { values, release_values: values }
  }

  private diffOf(before: JsonObject | undefined, after: JsonObject | undefined): JsonObject | undefined {
    return this.ctx.diffMode ? releaseDiff(before, after) : undefined
  }
}
