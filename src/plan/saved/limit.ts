import type { Write } from '../../kube/client/store.js'
import type { Attempt, Destination, Interceptor } from '../../kube/interceptor.js'
import { isReview } from '../../kube/object/compare.js'
import { ApiError, hasStatus, isUnconfirmed } from '../../kube/object/errors.js'
import { describe, nameOf } from '../../kube/object/resource.js'
import { withPrecondition } from '../../kube/write/writer.js'
import { withoutLogin } from '../../machine/http/url-login.js'
import { runError } from '../../playbook/errors.js'
import type { Run, SupervisedCall, Supervisor } from '../../playbook/run/state.js'
import { InputError } from '../../values/input-error.js'
import { canonicalJson, type Json, type JsonObject } from '../../values/json.js'
import { ClusterLimit } from './cluster-limit.js'
import { Digests } from './digests.js'
import { contentOf, differences, wholeAfter } from './fields.js'
import type { Plan, PlannedCluster } from './format.js'
import { Inputs } from './inputs.js'
import { connectionFor } from './logins.js'
import { isLock, releaseOf } from './records.js'
import { placeOfTask } from './tasks.js'

type Send = (write: Write) => Promise<JsonObject>

const AGAIN = 'Make a new plan with --check --save-plan.'
const MOST_CONFLICTS = 20
const MOST_LISTED = 20

/** Holds a run to a plan. */
export class Limit implements Interceptor, Supervisor {
  readonly expectsNoChange = true
  refusal: Error | undefined
  ready: Promise<unknown> | undefined
  private readonly ending = new AbortController()
  /** Aborts once the task that met a refusal has ended: a release must still record its failure, and unlock. */
  readonly signal = this.ending.signal
  private readonly byId = new Map<string, Promise<ClusterLimit>>()
  private readonly byFingerprint = new Map<string, Promise<ClusterLimit>>()
  private readonly running = new Set<SupervisedCall>()
  private started?: { run: Run; inputs: Inputs }

  constructor(
    private readonly plan: Plan,
    private readonly flags: Record<string, Json>,
  ) {}

  begin(run: Run): void {
    const { plan } = this
    const inputs = new Inputs(run, this.flags)
    this.started = { run, inputs }
    if (plan.inputs) this.refuseIfStale(inputs.changesSince(plan, plan.inputs, new Digests(plan.salt)))
    // The clusters are read while the playbooks load.
    this.ready = Promise.all(plan.clusters.flatMap(({ login }) => (login ? this.checkEarly(login, run, inputs) : [])))
    this.ready.catch(() => undefined)
  }

  enter(call: SupervisedCall): () => void {
    this.running.add(call)
    return () => {
      this.running.delete(call)
      if (this.refusal) this.ending.abort(this.refusal)
    }
  }

  async write(attempt: Attempt, send: Send): Promise<JsonObject> {
    const { target, write, live } = attempt
    if (attempt.isDryRun || isReview(target) || target.subresource === 'token') return send(write)
    const limit = await this.limitFor(attempt)
    if (isLock(attempt)) return send(write)
    const release = releaseOf(attempt)
    const isOfPlannedRelease = release !== undefined && limit.hasRelease(target.namespace ?? '', release)
    if (this.refusal && !(isOfPlannedRelease && live && write.verb !== 'delete')) throw asAnswer(this.refusal, attempt)
    if (isOfPlannedRelease || this.isUnlimited()) return send(write)
    if (release) throw this.breach(attempt, `the plan does not change the release ${release}`)

    for (let conflicts = 0, current = live; ; conflicts++) {
      const pinned = current ? withPrecondition(write, current) : write
      try {
        return await this.sendIfAllowed(limit, { ...attempt, live: current, write: pinned }, send)
      } catch (error) {
        // A precondition of the caller's own is the caller's to try again.
        const isOurs = pinned !== write && hasStatus(error, 409) && error.causes.length === 0
        if (!isOurs || conflicts === MOST_CONFLICTS) throw error
        current = await attempt.server.get({ ...target, subresource: undefined })
      }
    }
  }

  async beforeRecreating(attempt: Attempt): Promise<void> {
    const { target, write, isDryRun } = attempt
    if (isDryRun || this.isUnlimited()) return
    const reason = (await this.limitFor(attempt)).refusal(target, each => each.refusalToCreate(target, write))
    if (reason !== undefined) throw this.breach(attempt, reason)
  }

  private async sendIfAllowed(limit: ClusterLimit, attempt: Attempt, send: Send): Promise<JsonObject> {
    const { target, write, live } = attempt
    const dryRun = (): Promise<JsonObject> => attempt.dryRuns().write(target, write, { live })
    const allow = (reason: string | undefined): void => {
      if (reason !== undefined) throw this.breach(attempt, reason)
      if (this.refusal) throw asAnswer(this.refusal, attempt)
    }
    if (write.verb === 'delete') {
      // If it is missing, this fails as the deletion would. Otherwise it only may not be read.
      if (!live) await dryRun()
      allow(limit.refusal(target, each => each.refusalToDelete(target, live)))
      return send(write)
    }
    const answer = await dryRun()
    if (live) {
      // A replacement stores the object afresh, even if it is the same.
      if (write.verb === 'patch' && canonicalJson(answer) === canonicalJson(live)) return answer
      const after = wholeAfter(attempt, answer)
      const isSame = differences(contentOf(target, live), contentOf(target, after)).length === 0
      allow(isSame ? undefined : limit.refusal(target, each => each.refusalToUpdate(target, write, live, after)))
      return send(write)
    }
    const named = { ...target, name: target.name || nameOf(answer) }
    allow(limit.refusal(named, each => each.refusalToCreate(target, write, answer)))
    const created = await send(write).catch((error: unknown) => {
      if (!isUnconfirmed(error)) limit.rename(named, undefined)
      throw error
    })
    limit.rename(named, { ...target, name: nameOf(created) })
    return created
  }

  /** The plan lists such a task as one whose writes it could not learn. */
  private isUnlimited(): boolean {
    const { started, plan, running } = this
    const isListed = (call: SupervisedCall): boolean =>
      plan.tasks.some(({ at }) => at !== undefined && started && at === placeOfTask(call, started.inputs))
    return running.size > 0 && [...running].every(isListed)
  }

  /** A cluster that cannot be reached yet, as before a task has logged in, is checked before the first write to it. */
  private async checkEarly(login: NonNullable<PlannedCluster['login']>, run: Run, inputs: Inputs): Promise<void> {
    const { env, signal } = run.options
    const connection = connectionFor(login, inputs)
    const caller = { signal, warn: () => undefined, estimated: () => undefined }
    try {
      await this.limitFor((await run.modules.loadClusters()).open(connection, env, 'off', caller).destination)
    } catch (error) {
      if (this.refusal || !(error instanceof InputError)) throw error
    }
  }

  private limitFor(destination: Destination): Promise<ClusterLimit> {
    const limit = this.byId.get(destination.cluster) ?? this.identify(destination)
    this.byId.set(destination.cluster, limit)
    limit.catch(() => this.refusal ?? this.byId.delete(destination.cluster))
    return limit
  }

  private async identify(destination: Destination): Promise<ClusterLimit> {
    const { plan } = this
    const found = await ClusterLimit.find(plan, destination)
    const [part] = found?.parts ?? []
    if (!found || !part) {
      const anchors = new Set(plan.clusters.flatMap(({ anchor }) => (anchor ? `${anchor.kind} ${anchor.name}` : [])))
      const hint = anchors.size
        ? ` A cluster is known by its ${[...anchors].join(' or ')}, which this user must be able to read.`
        : ''
      const server = withoutLogin(destination.identity.server)
      throw this.refuse(
        `The plan was made for another cluster than the one at ${server}.${hint} Check the kubeconfig and its context, or make a new plan.`,
      )
    }
    const checked = this.byFingerprint.get(part.fingerprint) ?? this.check(found, part, destination)
    this.byFingerprint.set(part.fingerprint, checked)
    checked.catch(() => this.byFingerprint.delete(part.fingerprint))
    return checked
  }

  private async check(limit: ClusterLimit, part: PlannedCluster, destination: Destination): Promise<ClusterLimit> {
    this.refuseIfStale(this.started?.inputs.changesSince(this.plan, part.inputs, limit.digests) ?? [])
    this.refuseIfStale(await limit.staleObjects(destination))
    return limit
  }

  private refuseIfStale(reasons: string[]): void {
    if (reasons.length === 0) return
    const more = reasons.length > MOST_LISTED ? [`and ${reasons.length - MOST_LISTED} more`] : []
    const lines = [...reasons.slice(0, MOST_LISTED), ...more].map(reason => `  - ${reason}\n`)
    throw this.refuse(`The plan is out of date. Since it was made:\n${lines.join('')}${AGAIN}`)
  }

  private breach(attempt: Attempt, reason: string): Error {
    const { target, write, live } = attempt
    const verb = write.verb === 'delete' ? 'delete' : live ? 'change' : 'create'
    const isHidden = [...this.running].some(call => call.isCensored)
    const what = isHidden ? `a ${target.resource.kind}, in a task with no_log` : `${describe(target)}: ${reason}`
    const message = `The plan does not allow the run to ${verb} ${what}. That write was not sent, and the run has stopped. ${AGAIN}`
    return asAnswer(this.refuse(message), attempt)
  }

  private refuse(message: string): Error {
    this.refusal ??= runError(this.started?.run.modules.secrets.mask(message) ?? message)
    if (this.running.size === 0) this.ending.abort(this.refusal)
    return this.refusal
  }
}

/** Helm would try again after anything but the server's own sort of refusal. */
const asAnswer = (refusal: Error, { program }: Attempt): Error =>
  program
    ? new ApiError(403, { kind: 'Status', status: 'Failure', reason: 'Forbidden', code: 403, message: refusal.message })
    : refusal
