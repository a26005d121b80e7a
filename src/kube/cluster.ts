import { setMaxListeners } from 'node:events'
import type { OutgoingHttpHeaders } from 'node:http'
import { InputError } from '../values/input-error.js'
import { stringifyJson, type JsonObject } from '../values/json.js'
import { suggest } from '../values/suggest.js'
import type { Api } from './client/api.js'
import { matching, type Discovery } from './client/discovery.js'
import { LiveStore, honoursDryRun, type Snapshot, type Store, type Write } from './client/store.js'
import { WouldBeAdmission } from './forecast/admission/admission.js'
import { ForecastStore } from './forecast/forecast-store.js'
import { Overlay } from './forecast/overlay.js'
import { intercepted, type Destination, type Interceptor } from './interceptor.js'
import type { ClusterKnowledge } from './knowledge.js'
import type { CliOptions, CliResult, Login } from './login/cli.js'
import type { Change } from './object/change.js'
import type { MergeRules } from './object/merge/rules.js'
import { isCrd, keyOf, type Resource, type Target } from './object/resource.js'
import { groupDefinedBy } from './reactions/apis.js'
import { userOf } from './reactions/pending.js'
import { reactionsTo } from './reactions/rules.js'

/** The task on whose behalf a cluster is used. */
export interface Caller {
  signal: AbortSignal
  warn(message: string): void
  progress?(message: string): void
  estimated(): void
  /** The answer depends on what check mode cannot know. */
  unknown?(): void
  /** Its writes are dry runs that not even the forecast keeps. */
  discardsWrites?: boolean
  /** These dry runs are not part of a check: real writes follow them. */
  precedesRealWrites?: boolean
  /** What it has prefetched. */
  snapshot?: Snapshot
  program?: Destination['program']
  author?: Destination['author']
  release?: Destination['release']
}

/** One task's handle on a cluster. With an overlay it is in check mode, and nothing that it writes is stored. */
export class Cluster {
  readonly api: Api
  readonly store: Store
  readonly destination: Destination

  constructor(
    api: Api,
    readonly login: Login,
    private readonly known: ClusterKnowledge,
    private readonly caller: Caller,
    readonly overlay?: Overlay,
  ) {
    this.api = api.with({ dryRun: this.dryRun, signal: caller.signal, warn: message => caller.warn(message) })
    const server = new LiveStore(this.api, caller.snapshot)
    const rules = (resource: Resource): Promise<MergeRules> => this.mergeRules(resource)
    const grades = { estimated: () => caller.estimated(), unknown: () => this.cannotForecast() }
    const admission =
      overlay && !caller.precedesRealWrites ? new WouldBeAdmission(server, overlay, grades.estimated) : undefined
    const store = overlay ? new ForecastStore({ server, overlay, admission, rules, ...grades }) : server
    const { id, interceptor } = known
    const { discardsWrites: isDiscarded = false, program, author, release } = caller
    const stores = { store, server, dryRuns: (): Store => this.asDryRun().destination.store }
    const origin = { identity: login.identity, program, author, release }
    this.destination = { cluster: id, ...stores, ...origin, isDiscarded, isDryRun: this.dryRun }
    this.store = interceptor ? intercepted(this.destination, interceptor) : store
  }

  get id(): string {
    return this.known.id
  }

  get interceptor(): Interceptor | undefined {
    return this.known.interceptor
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
    await this.known.reactions.awaitAll(this.signal)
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

  progress(message: string): void {
    this.caller.progress?.(message)
  }

  /** Warns of something that was done. Dry runs that are discarded say nothing. */
  announce(message: string): void {
    if (!this.caller.discardsWrites) this.warn(message)
  }

  /** In check mode, says that the answer depends on what controllers would do. */
  cannotForecast(): void {
    if (this.dryRun) this.caller.unknown?.()
  }

  /** In check mode, says that the real run may differ from the answer. */
  estimate(): void {
    if (this.dryRun) this.caller.estimated()
  }

  /** The same cluster for a part of the task, whose requests also carry `headers`. */
  with(caller: Partial<Caller>, headers: OutgoingHttpHeaders = {}): Cluster {
    const api = this.api.with({ headers: { ...this.api.options.headers, ...headers } })
    return new Cluster(api, this.login, this.known, { ...this.caller, ...caller }, this.overlay)
  }

  /** The same cluster, whose warnings also go to `listener`. */
  teeWarnings(listener: (message: string) => void): Cluster {
    return this.withWarnings(message => {
      listener(message)
      this.warn(message)
    })
  }

  withWarnings(warn: (message: string) => void): Cluster {
    return this.with({ warn })
  }

  /** The same cluster, which reads an object from `snapshot` until it writes it. */
  withCache(snapshot: Snapshot): Cluster {
    return this.with({ snapshot })
  }

  /** The same cluster, which tries to create an object without looking for it. If it is there, it is read after all. */
  expectingNo(target: Target): Cluster {
    return this.withCache(new Map([[keyOf(target), undefined]]))
  }

  /** The same cluster under another signal, as for tidying up after the task's own has aborted. */
  until(signal: AbortSignal): Cluster {
    setMaxListeners(0, signal)
    return this.with({ signal })
  }

  /** In check mode, goes on as if a terminating object had gone. */
  assumeGone(target: Target): void {
    this.overlay?.record({ target, object: undefined })
  }

  /** The same cluster for dry runs: its writes are validated by the server, seen by its own reads, and then forgotten. */
  asDryRun(): Cluster {
    const caller = {
      ...this.caller,
      discardsWrites: true,
      ...(this.dryRun ? {} : { precedesRealWrites: true, estimated: () => undefined, unknown: undefined }),
    }
    return new Cluster(this.api, this.login, this.known, caller, this.overlay?.fork() ?? new Overlay())
  }

  /** Says that the task wants an object to exist as `change` left it; or with no change, its release. */
  declare(change?: Change): void {
    if (this.caller.discardsWrites || (change && !change.after)) return
    this.known.interceptor?.declare?.(
      this.destination,
      change?.after && { target: change.target, object: change.after },
    )
  }

  noteConverged(changed: boolean): void {
    if (this.caller.discardsWrites) return
    this.known.wasLastUnchanged = !changed
    this.known.users.add(this.user)
  }

  /** Whether an object that holds a patch's values shows that the patch would change nothing. */
  get admitsAsBefore(): boolean {
    return !this.known.hasNewRules && !this.known.reactions.hasForeignWrites
  }

  /** Starts dry runs for a later task, which will ask by the same `subject`. */
  readAhead(subject: JsonObject, dryRun: (cluster: Cluster) => Promise<Change>): boolean {
    const { known, login } = this
    if (!known.users.has(this.user) || known.overlay.all().length) return false
    known.readAhead.start(this.keyFor(subject), async signal => {
      let hasWarned = false
      const caller = { signal, warn: () => void (hasWarned = true), estimated: () => undefined }
      setMaxListeners(0, signal)
      const api = this.api.with({ onRequest: undefined, timeOuts: undefined })
      const { target, before, changed } = await dryRun(new Cluster(api, login, known, caller).asDryRun())
      return before && !changed && !hasWarned ? { target, changed, before, after: before } : undefined
    })
    return true
  }

  /** The object, if reading ahead has shown that it needs no change. */
  async takeUnchanged(subject: JsonObject): Promise<Change | undefined> {
    const change = await this.known.readAhead.take(() => this.keyFor(subject))
    if (!change || this.overlay?.all().length) return undefined
    this.interceptor?.read?.(change.target, change.before, this.destination)
    this.declare(change)
    return change
  }

  private keyFor(subject: JsonObject): string {
    return `${this.id} ${this.user} ${stringifyJson(subject)}`
  }

  private get user(): string {
    return userOf(this.login.identity)
  }

  /** Whether the object will be read from the server, and is likely to need no change. */
  expectsUnchanged(target: Target): boolean {
    const { wasLastUnchanged, overlay } = this.known
    if (!wasLastUnchanged || this.caller.discardsWrites || this.caller.snapshot) return false
    // `write` has more to do for these than to send the request.
    if (isCrd(target.resource) || overlay.find(target)) return false
    // Earlier would-be writes may affect the verdict.
    if (this.overlay?.all().length || this.overlay?.wouldBeCrd(target.resource)) return false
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

  /** Every kind in every version, as far as the groups answer. */
  async servedKinds(): Promise<Resource[]> {
    const served = await this.known.discovery.everything(this.api)
    return [...served.filter(each => !this.overlay?.isDeletedKind(each)), ...this.wouldBeKinds]
  }

  /** Each kind that the server has, once, and the API versions that do not answer. */
  preferredKinds(): ReturnType<Discovery['preferred']> {
    return this.known.discovery.preferred(this.api)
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
    if (this.dryRun) this.known.allocations.note(target, write, read?.live, answer)
    else this.known.overlay.evict(target)
    return answer
  }

  /** The change, with the places where it holds values that a dry run allocated. */
  withAllocatedPaths(change: Change): Change {
    if (!this.dryRun) return change
    const [before, after] = [change.before, change.after].map(each =>
      this.known.allocations.pathsIn(change.target, each),
    )
    return { ...change, allocated: { before, after } }
  }

  /** Notes what the control plane will do about a change, so that nothing later looks before it has. */
  expectReactions(change: Change): void {
    this.known.hasNewRules ||= change.changed && !change.target.resource.namespaced
    if (this.dryRun || !change.changed) return
    const { discovery, schemas, reactions } = this.known
    const group = groupDefinedBy(change.target)
    if (group) for (const cache of [discovery, schemas]) cache.forget(group)
    reactions.expect(reactionsTo(change), { identity: this.login.identity, api: this.api })
  }
}
