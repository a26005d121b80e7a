import { noteVaryingValues } from '../chart/varying-values.js'
import once from 'lodash/once.js'
import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import { diffOf } from '../../kube/object/diff.js'
import { describe } from '../../kube/object/resource.js'
import { awaitReady } from '../../kube/wait/ready.js'
import type { ModuleContext, ModuleResult } from '../../module/define.js'
import { ModuleFailure } from '../../module/failure.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { objectAt, type JsonObject } from '../../values/json.js'
import type { Chart } from '../chart/chart.js'
import { compareInputs } from '../chart/comparison.js'
import { chartDigest, readChartContent } from '../chart/content.js'
import { crdsOf } from '../chart/crds.js'
import { sameDocuments } from '../chart/documents.js'
import { gradeApis, gradeRandomness } from '../chart/grades.js'
import type { Helm } from '../chart/helm-cli.js'
import { INPUTS_LABEL, deployedFrom, hasDigestOfFolder, inputsLabel } from '../chart/inputs.js'
import { OfflineRenderer } from '../chart/offline.js'
import { allOf } from '../chart/rendered.js'
import type { Revisions, StoredRevision } from '../chart/revisions.js'
import { withholdValues } from '../release/withheld-values.js'
import { revisionsOf, type DeployArguments } from './arguments.js'
import { withChart } from './chart.js'
import { commandsFor, uninstallCommand } from './commands.js'
import { releaseDiff } from './diff.js'
import { repairDrift, type Drift } from './drift.js'
import { ReleaseForecast } from './forecast.js'
import { postRendererOf, timeoutOf, withReused } from './options.js'
import { previewRevision } from './preview.js'
import { statusOf } from './status.js'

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
    this.revisions = revisionsOf(args, cluster, ctx)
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
    const uninstall = uninstallCommand(this.args, await this.helm.isAtLeast('4'))
    if (!history[0] || history[0].status === 'uninstalled')
      return { ...SILENT, changed: false, command: this.helm.binary, status: this.statusFor(latest, {}) }

    const diff = this.diffOf(latest, undefined)
    if (!this.cluster.dryRun) return { ...(await this.runHelm(this.helm, uninstall, undefined, history)), diff }
    await new ReleaseForecast(this.cluster, this.args, this.revisions, history).uninstall(history[0])
    const command = this.helm.commandLine(uninstall)
    return { ...SILENT, changed: true, command, status: this.statusFor(latest, {}), diff }
  }

  private async deploy(chart: Chart, given: JsonObject): Promise<ModuleResult> {
    const { args, cluster, ctx } = this
    const [history, content] = await Promise.all([this.revisions.list(), readChartContent(chart, ctx)])
    const latest = history[0]?.read()
    const state = history[0]?.status ?? 'uninstalled'
    const current = state === 'uninstalled' ? undefined : latest
    const commands = await commandsFor(args, chart, current !== undefined, ctx)
    const { helm } = commands

    const [version, postRenderer] = [(history[0]?.number ?? 0) + 1, postRendererOf(args, ctx)]
    const merged = withReused(given, objectAt(current, 'config'), args)
    withholdValues(ctx, objectAt(current, 'config'))
    const digest = content && chartDigest(content, merged, postRenderer)
    const takesLabels = digest !== undefined && (await helm.isAtLeast('3.13.0'))
    const deploy = [
      ...commands.deploy,
      ...(takesLabels ? [`--labels=${INPUTS_LABEL}=${inputsLabel(version, digest)}`] : []),
    ]
    const preview = once(() => previewRevision(commands, cluster, given, ctx))
    gradeApis(cluster, content ?? [], merged)
    const unwritten = { ...SILENT, command: helm.commandLine(deploy), status: this.statusFor(current, merged) }

    if (current && content && state === 'deployed' && !args.force) {
      const keepsDefaults = args.reuse_values && !args.reset_values
      const deployed = deployedFrom(current, history[0]?.inputsLabel, n =>
        history.find(each => each.number === n)?.read(),
      )
      const renderer = new OfflineRenderer(helm, cluster, commands.template, merged)
      const verdict = await compareInputs(
        { content, values: merged, postRenderer, keepsDefaults, renderer },
        hasDigestOfFolder(current) ? { ...deployed, digest: undefined } : deployed,
      )
      if (verdict === 'same' || (verdict === 'edited' && sameDocuments(allOf(current), allOf((await preview()) ?? {}))))
        return { ...unwritten, ...(await this.repair(current)) }
    }

    if (!cluster.dryRun) {
      const { stored, ...result } = await this.runHelm(helm, deploy, given, history)
      return { ...result, drift: [], diff: this.diffOf(current, stored) }
    }
    const forecast = new ReleaseForecast(cluster, args, this.revisions, history)
    if (!current && !args.skip_crds)
      await forecast.installCrds(await crdsOf(chart, cluster, content ?? [], merged), commands.isServerSide)
    const planned = await preview()
    if (!current && args.create_namespace) await forecast.createNamespace()
    if (!planned) return { ...unwritten, changed: true, drift: [] }
    const next = {
      ...planned,
      name: args.release_name,
      namespace: args.release_namespace,
      version,
      // So that a later task of the check knows what this revision is made of.
      trueup: { revision: version, isUpgrade: current !== undefined, digest },
      info: { ...objectAt(planned, 'info'), status: 'deployed' },
    }
    await noteVaryingValues(ctx, { content, values: given, documents: allOf(planned) }, async values =>
      allOf((await previewRevision(commands, cluster, values, ctx)) ?? {}),
    )
    const written = await forecast.deploy(next, current !== undefined)
    const sources = written.map(each => each.source)
    gradeRandomness(cluster, content ?? [], merged, sources)
    return { ...unwritten, changed: true, drift: [], diff: this.diffOf(current, next) }
  }

  /** With nothing to upgrade: no hook runs, and no revision is created. */
  private async repair(record: JsonObject): Promise<ModuleResult> {
    const { args, cluster, ctx } = this
    const drift: Drift = { restored: [], edited: [], missing: [] }
    const names = (changes: Change[]): string[] => changes.map(({ target }) => describe(target))
    const report = (): ModuleResult => {
      const all = [...drift.restored, ...drift.edited, ...drift.missing]
      const diffs = all.filter(change => change.after).map(change => diffOf(change))
      return { changed: drift.restored.length > 0, drift: names(all), diff: diffs.length ? diffs : undefined }
    }
    try {
      await repairDrift(cluster, record, drift)
      const options = { timeoutMs: timeoutOf(args), progress: (message: string) => ctx.progress(message) }
      for (const { target, after } of args.wait || args.atomic ? drift.restored : []) {
        const { failure } = await awaitReady(cluster, target, { ...options, written: after })
        if (failure) throw new InputError(failure)
      }
    } catch (error) {
      throw new ModuleFailure(messageOf(error), report())
    }
    if (drift.restored.length)
      ctx.warn(`The release ${args.release_name} had lost ${names(drift.restored).join(', ')}.`)
    if (drift.edited.length)
      ctx.warn(
        `Edited since the release ${args.release_name} created them, and left as they are: ${names(drift.edited).join(', ')}.`,
      )
    return report()
  }

  /** A command that fails has changed something if it altered the history. */
  private async runHelm(
    helm: Helm,
    command: string[],
    values: JsonObject | undefined,
    before: StoredRevision[],
  ): Promise<ModuleResult & { stored?: JsonObject }> {
    this.ctx.progress(`helm ${command[0]} ${this.args.release_name}`)
    const { rc, ...output } = await helm.attempt(command, { values })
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
    if (!this.ctx.diffMode) return undefined
    // A chart often repeats in a ConfigMap or an `env` what it puts in a Secret.
    for (const release of [before, after]) this.ctx.markSecretObjects(allOf(release ?? {}).map(each => each.object))
    return releaseDiff(before, after)
  }
}
