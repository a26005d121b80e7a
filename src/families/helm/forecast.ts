import type { Cluster } from '../../kube/cluster.js'
import { isBuiltInGroup, isInvalid } from '../../kube/forecast/refusals.js'
import { ApiError, hasStatus, unlessForbidden } from '../../kube/object/errors.js'
import { place, type Placed } from '../../kube/object/manifests.js'
import { describe, isCrd, keyOf, type Target } from '../../kube/object/resource.js'
import { awaitReady } from '../../kube/wait/ready.js'
import { writeBatch } from '../../kube/write/batch.js'
import { converge } from '../../kube/write/converge.js'
import { briefMessage } from '../../kube/write/explain.js'
import { InputError } from '../../values/input-error.js'
import { withValue } from '../../values/json-edit.js'
import type { JsonObject } from '../../values/json.js'
import { apiVersionOf, kindOf, type Document } from '../chart/documents.js'
import { hookOf, hooksFor, type Hook, type HookEvent } from '../chart/hook-annotations.js'
import { isMarkedToKeep, outlastsPruning, withMarks } from '../chart/marks.js'
import { hooksOf, manifestOf } from '../chart/rendered.js'
import type { Revisions, StoredRevision } from '../chart/revisions.js'
import { isRunnable } from '../release/hooks/objects.js'
import { deleteIf } from '../release/removal.js'
import type { DeployArguments } from './arguments.js'
import { timeoutOf } from './options.js'
import { writeAsHelm, type Method } from './patch.js'

/** The kinds that helm's `--wait` judges. */
const AWAITED = /^(Pod|Deployment|(Stateful|Daemon|Replica)Set|ReplicationController|PersistentVolumeClaim|Service)$/
const DEFAULT_HISTORY_MAX = 10

/** Enters what helm would write into check mode's forecast: the server judges it, and later tasks see it. */
export class ReleaseForecast {
  /** In the real run, a hook or a workload may have changed anything by now. */
  private podsMayHaveRun = false

  constructor(
    private readonly cluster: Cluster,
    private readonly args: DeployArguments,
    private readonly revisions: Revisions,
    private readonly history: StoredRevision[],
  ) {}

  /** Helm installs CRDs before it renders the chart. Only a server-side apply updates one. */
  async installCrds(crds: Document[], isServerSide: boolean): Promise<void> {
    await this.writeAll(crds, async (cluster, document) => {
      const placed = await this.locate(document)
      await this.judge(placed.target, async () => {
        if (isServerSide || !(await cluster.store.get(placed.target)))
          await writeAsHelm(cluster, placed, undefined, isServerSide ? this.serverSide() : 'patch')
      })
    })
  }

  async createNamespace(): Promise<void> {
    const name = this.args.release_namespace
    const object = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { name } } }
    const { target, manifest } = await this.locate({ source: '', object })
    await converge(this.cluster, target, manifest, { method: 'merge', only: 'create' })
  }

  /** Gives the documents that helm would write. */
  async deploy(planned: JsonObject, isUpgrade: boolean): Promise<Document[]> {
    const { cluster, args, history } = this
    const release = { name: args.release_name, namespace: args.release_namespace }
    const record = await this.revisions.objectFor(planned)
    await converge(cluster, record.target, record.object, { method: 'replace' })

    const phase = isUpgrade ? 'upgrade' : 'install'
    const base = isUpgrade ? (history.find(each => each.status === 'deployed') ?? history[0]) : undefined
    const previous = base?.read()
    // Helm first hands the fields over from its patches to its applies.
    if (previous && planned.apply_method === 'ssa' && previous.apply_method !== 'ssa') cluster.estimate()
    const left = new Map((await this.servedIn(previous ?? {})).map(each => [keyOf(each.target), each]))
    const before = await this.fire(planned, `pre-${phase}`)
    const [method, objects, awaited] = [this.methodFor(planned, isUpgrade), manifestOf(planned), [] as Target[]]
    await this.writeAll(objects, async (on, { source, object }) => {
      const placed = await this.locate({ source, object: withMarks(object, release) })
      const { target } = placed
      await this.judge(target, () => writeAsHelm(on, placed, left.get(keyOf(target))?.manifest, method))
      left.delete(keyOf(target))
      if ((args.wait || args.atomic) && AWAITED.test(target.resource.kind)) awaited.push(target)
    })
    await this.removeAll([...left.values()], outlastsPruning)
    for (const target of awaited) {
      const { failure } = await awaitReady(cluster, target, { timeoutMs: timeoutOf(args), progress: () => undefined })
      if (failure) cluster.cannotForecast()
      this.podsMayHaveRun = true
    }
    const after = await this.fire(planned, `post-${phase}`)

    const max = isUpgrade ? (args.history_max ?? DEFAULT_HISTORY_MAX) : 0
    for (const old of max > 0 ? history.slice(max - 1) : []) if (old !== base) cluster.assumeGone(old.target)
    if (base) await this.setStatus(base, 'superseded')
    return [...before, ...objects, ...after]
  }

  async uninstall(latest: StoredRevision): Promise<void> {
    const release = latest.read()
    await this.fire(release, 'pre-delete')
    await this.removeAll((await this.servedIn(release)).filter(each => !isMarkedToKeep(each.manifest)).reverse())
    await this.fire(release, 'post-delete')
    if (!this.args.purge) return this.setStatus(latest, 'uninstalled')
    await this.removeAll(this.history)
  }

  private methodFor(planned: JsonObject, isUpgrade: boolean): Method {
    if (planned.apply_method === 'ssa') return this.serverSide()
    if (isUpgrade) return this.args.force ? 'replace' : 'patch'
    return this.args.take_ownership ? 'three-way' : 'patch'
  }

  private serverSide(): Method {
    return this.args.force_conflicts ? 'forced server-side' : 'server-side'
  }

  /** The hooks' objects are judged and forecast, but no pod runs. */
  private async fire(release: JsonObject, event: HookEvent): Promise<Hook[]> {
    const { cluster } = this
    const all = this.args.disable_hook ? [] : hooksOf(release).flatMap(each => hookOf(each, () => undefined) ?? [])
    const [hooks, toDelete] = [hooksFor(all, [event]), [] as Target[]]
    for (const hook of hooks) {
      if (this.podsMayHaveRun && !(await cluster.find(apiVersionOf(hook), kindOf(hook)))) {
        cluster.cannotForecast()
        continue
      }
      const placed = await this.locate(hook)
      const { target } = placed
      const policies = isCrd(target.resource) ? ['never'] : hook.deletePolicies
      if (policies.length === 0 || policies.includes('before-hook-creation')) await this.removeAll([placed])
      await this.judge(target, async () => {
        if (!(await cluster.store.get(target))) return writeAsHelm(cluster, placed, undefined, 'patch')
        return this.warnMayFail(`The hook ${describe(target)} is there already, and no delete policy removes it first.`)
      })
      if (policies.includes('hook-succeeded')) toDelete.push(target)
      if (!isRunnable(target.resource)) continue
      this.podsMayHaveRun = true
      cluster.cannotForecast()
    }
    for (const target of toDelete) cluster.assumeGone(target)
    return hooks
  }

  private async writeAll<Item>(items: Item[], write: (cluster: Cluster, item: Item) => Promise<void>): Promise<void> {
    for await (const _ of writeBatch(this.cluster, items, { write }));
  }

  private removeAll(all: { target: Target }[], stays?: (live: JsonObject) => boolean): Promise<void> {
    return this.writeAll(all, (cluster, { target }) =>
      this.judge(target, () => deleteIf(cluster, target, live => !stays?.(live))),
    )
  }

  private async setStatus(revision: StoredRevision, status: string): Promise<void> {
    const { target, object } = await this.revisions.objectFor(withValue(revision.read(), ['info', 'status'], status))
    await this.judge(target, () => converge(this.cluster, target, object, { method: 'merge', only: 'update' }))
  }

  /** Only an invalid new object is sure to fail helm. Once a pod may have run, it must be invalid by Kubernetes' own rules. */
  private async judge(target: Target, write: () => Promise<unknown>): Promise<void> {
    try {
      await write()
    } catch (error) {
      if (!(error instanceof ApiError)) throw error
      const refusal = `The server refuses ${describe(target)}: ${briefMessage(error)}`
      const stands = this.podsMayHaveRun
        ? isBuiltInGroup(target.resource.group) && isInvalid(error, target)
        : hasStatus(error, 400, 422)
      if (stands && !(await this.cluster.store.get(target).catch(unlessForbidden))) throw new InputError(refusal)
      this.warnMayFail(refusal)
    }
  }

  private warnMayFail(reason: string): void {
    this.cluster.warn(`Helm may fail. ${reason}`)
    this.cluster.cannotForecast()
  }

  private async locate(document: Document): Promise<Placed> {
    const resource = await this.cluster.require(apiVersionOf(document), kindOf(document))
    return place(resource, document.object, this.args.release_namespace)
  }

  /** A revision's objects, except those whose kind is no longer served. */
  private async servedIn(release: JsonObject): Promise<Placed[]> {
    const all: Placed[] = []
    for (const document of manifestOf(release))
      if (await this.cluster.find(apiVersionOf(document), kindOf(document))) all.push(await this.locate(document))
    return all
  }
}
