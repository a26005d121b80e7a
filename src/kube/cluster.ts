import { setMaxListeners } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { InputError } from '../values/input-error.js'
import type { JsonObject } from '../values/json.js'
import { suggest } from '../values/suggest.js'
import type { Api } from './api.js'
import { resourcesOfCrd } from './crd.js'
import { matching, type Discovery } from './discovery.js'
import { ForecastStore } from './forecast.js'
import type { CliOptions, CliResult, Login } from './login.js'
import type { MergeRules, Schemas } from './merge-rules.js'
import { Overlay } from './overlay.js'
import { isCrd, isGoing, type Resource, type Target } from './resource.js'
import { LiveStore, honoursDryRun, type Snapshot, type Store, type Write } from './store.js'

/** What a run knows of one cluster, whoever logs in to it. */
export interface ClusterKnowledge {
  discovery: Discovery
  schemas: Schemas
  overlay: Overlay
  /** The last object to be converged needed no change, as in a rerun. */
  wasLastSettled: boolean
}

/** The task on whose behalf a cluster is used. */
export interface Caller {
  signal: AbortSignal
  warn(message: string): void
  estimated(): void
  /** The answer turns on what check mode cannot know. */
  unknown?(): void
  /** Its writes are only a trial, even of a forecast. */
  rehearsing?: boolean
  /** What it has read ahead. */
  snapshot?: Snapshot
}

const CRD_TIMEOUT_MS = 30_000

/** One task's handle on a cluster. With an overlay it is in check mode, and nothing that it writes is stored. */
export class Cluster {
  readonly api: Api
  readonly store: Store

  constructor(
    api: Api,
    readonly login: Login,
    private readonly known: ClusterKnowledge,
    private readonly caller: Caller,
    private readonly overlay?: Overlay,
  ) {
    this.api = api.with({ dryRun: this.dryRun, signal: caller.signal, warn: message => caller.warn(message) })
    const server = new LiveStore(this.api, caller.snapshot)
    const rules = (resource: Resource): Promise<MergeRules> => this.mergeRules(resource)
    const grades = { estimated: () => caller.estimated(), unknown: () => this.cannotForecast() }
    this.store = overlay ? new ForecastStore({ server, overlay, rules, ...grades }) : server
  }

  /** The namespace of the kubeconfig's context. */
  get ownNamespace(): string {
    return this.login.identity.namespace ?? 'default'
  }

  /** The kinds that the forecast's CRDs would add. */
  get wouldBeKinds(): Resource[] {
    return this.overlay?.newKinds ?? []
  }

  /** Runs kubectl or oc as this task's user. */
  async cli(args: string[], options: CliOptions = {}): Promise<CliResult> {
    if (this.dryRun && !options.readOnly) throw new Error(`Refusing to run kubectl ${args[0]} in check mode.`)
    return this.login.run(args, options, this.signal)
  }

  get dryRun(): boolean {
    return this.overlay !== undefined
  }

  get signal(): AbortSignal {
    return this.caller.signal
  }

  warn(message: string): void {
    this.caller.warn(message)
  }

  /** Warns of something that was done. A rehearsal does nothing, and says nothing. */
  announce(message: string): void {
    if (!this.caller.rehearsing) this.warn(message)
  }

  /** In check mode, says that the answer turns on what controllers would do. */
  cannotForecast(): void {
    if (this.dryRun) this.caller.unknown?.()
  }

  /** The same cluster, whose warnings also go to `listener`. */
  overheardBy(listener: (message: string) => void): Cluster {
    return this.heardOnlyBy(message => {
      listener(message)
      this.warn(message)
    })
  }

  heardOnlyBy(warn: (message: string) => void): Cluster {
    return new Cluster(this.api, this.login, this.known, { ...this.caller, warn }, this.overlay)
  }

  /** The same cluster, which reads an object from `snapshot` until it writes it. */
  knowing(snapshot: Snapshot): Cluster {
    return new Cluster(this.api, this.login, this.known, { ...this.caller, snapshot }, this.overlay)
  }

  /** The same cluster under another signal, as for tidying up after the task's own has aborted. */
  until(signal: AbortSignal): Cluster {
    setMaxListeners(0, signal)
    return new Cluster(this.api, this.login, this.known, { ...this.caller, signal }, this.overlay)
  }

  /** In check mode, goes on as if an object that is being deleted had gone. */
  assumeGone(target: Target): void {
    this.overlay?.record({ target, object: undefined })
  }

  /** The same cluster for a trial: its writes are judged by the server, seen by its own reads, and then forgotten. */
  rehearsal(): Cluster {
    const caller = {
      ...this.caller,
      rehearsing: true,
      ...(this.dryRun ? {} : { estimated: () => undefined, unknown: undefined }),
    }
    return new Cluster(this.api, this.login, this.known, caller, this.overlay?.fork() ?? new Overlay())
  }

  noteConverged(changed: boolean): void {
    if (!this.caller.rehearsing) this.known.wasLastSettled = !changed
  }

  /** Whether the object will be read from the server, and is likely to need no change. */
  expectsSettled(target: Target): boolean {
    const { wasLastSettled, overlay } = this.known
    if (!wasLastSettled || this.caller.rehearsing || this.caller.snapshot) return false
    // `write` has more to do for these than to send the request.
    if (isCrd(target.resource) || overlay.find(target) || this.overlay?.find(target)) return false
    return Boolean(target.name) && target.resource.verbs.includes('get') && honoursDryRun(target.resource)
  }

  /** The resource for a kind, or undefined if the cluster does not serve it. */
  async find(apiVersion: string | undefined, kind: string): Promise<Resource | undefined> {
    const ofVersion = (resource: Resource): boolean =>
      !apiVersion || `/${resource.apiVersion}`.endsWith(`/${apiVersion}`)
    const served = await this.known.discovery.find(this.api, apiVersion, kind)
    if (served && !this.overlay?.isDeletedKind(served)) return served
    return matching(this.overlay?.newKinds.filter(ofVersion) ?? [], kind)[0]
  }

  async require(apiVersion: string | undefined, kind: string): Promise<Resource> {
    const resource = await this.find(apiVersion, kind)
    if (resource) return resource
    const kinds = (await this.known.discovery.served(this.api, apiVersion ?? 'v1')).map(each => each.kind)
    const advice = suggest(kind, kinds) || ' Check the kind and its API version, and that its CRD is installed.'
    throw new InputError(
      `Failed to find exact match for ${apiVersion ?? 'any API'}.${kind}: the cluster does not serve it.${advice}`,
    )
  }

  mergeRules(resource: Resource): Promise<MergeRules> {
    return this.known.schemas.rules(this.api, resource)
  }

  async write(target: Target, write: Write, read?: { live: JsonObject | undefined }): Promise<JsonObject> {
    const answer = await this.store.write(target, write, read)
    if (this.dryRun) return answer
    this.known.overlay.evict(target)
    if (isCrd(target.resource)) await this.followCrd(target, write.verb === 'delete' ? {} : answer)
    return answer
  }

  /** A new kind is served a moment after its CRD is stored. Waiting here makes it usable by the very next write. */
  private async followCrd({ name }: Target, crd: JsonObject): Promise<void> {
    this.known.discovery.forget(name.slice(name.indexOf('.') + 1))
    const deadline = Date.now() + CRD_TIMEOUT_MS
    for (const { apiVersion, kind } of isGoing(crd) ? [] : resourcesOfCrd(crd)) {
      this.known.schemas.forget(apiVersion)
      while (!(await this.find(apiVersion, kind))) {
        if (Date.now() > deadline)
          return this.warn(`The CRD ${name} is stored, but ${kind} is not served. See its status.`)
        await sleep(20, undefined, { signal: this.signal })
      }
    }
  }
}
