import { randomBytes } from 'node:crypto'
import type { Write } from '../../kube/client/store.js'
import type { Attempt, Destination, Interceptor } from '../../kube/interceptor.js'
import { isReview } from '../../kube/object/compare.js'
import { unlessForbidden } from '../../kube/object/errors.js'
import { createsNamespace, isCrd, keyOf, nameOf, type Target } from '../../kube/object/resource.js'
import { withoutLogin } from '../../machine/http/url-login.js'
import { learnCredentials } from '../../module/secrets/learn-values.js'
import type { Run, SupervisedCall, Supervisor } from '../../playbook/run/state.js'
import { VARYING_COMMAND } from '../../templating/forecast/unknown-results.js'
import { objectAt, stringifyJson, type Json, type JsonObject } from '../../values/json.js'
import { scalarsIn } from '../../values/members.js'
import { Unknowns } from '../../values/unknowns.js'
import type { Dict } from '../../values/value.js'
import { ObjectDescriber } from './describe-object.js'
import { Digests, findAnchor, fingerprintOf } from './digests.js'
import { contentOf, differences, wholeAfter } from './fields.js'
import { PLAN_FORMAT, PLAN_VERSION } from './format.js'
import type { Grade, Plan, PlannedCluster, PlannedRelease, PlannedTask } from './format.js'
import { learnCredentialsOf, noteChosenValues, type History } from './history.js'
import { Inputs } from './inputs.js'
import { loginOf } from './logins.js'
import { isLock, operationOf, releaseOf } from './records.js'
import { nameOfTask, unlimitedTask } from './tasks.js'

interface Reached {
  destination: Destination
  anchor: ReturnType<typeof findAnchor>
  objects: Map<string, History>
  releases: Map<string, PlannedRelease>
  /** An earlier write may change what the server makes of later ones. */
  hasNewRules: boolean
  /** A namespace or a CRD would be deleted, and with it objects that the forecast then takes to be missing. */
  hasEmptied: boolean
}

const GRADES: Grade[] = ['verified', 'estimated', 'unknown']
const SETS_DEFAULTS = /^(Mutating\w+|LimitRange|\w+Class|CustomResourceDefinition|APIService)$/

/** Makes a plan of what a forecast writes. */
export class Recorder implements Interceptor, Supervisor {
  readonly unknowns = new Unknowns()
  private readonly began = Date.now()
  private readonly salt = randomBytes(16).toString('base64url')
  private readonly clusters = new Map<string, Reached>()
  private readonly tasks = new Map<string, PlannedTask>()
  /** The calls under way, each with what has been written meanwhile. */
  private readonly running = new Map<SupervisedCall, Set<History | PlannedRelease>>()
  private hasNoLog = false
  private started?: { run: Run; inputs: Inputs }

  constructor(private readonly flags: Record<string, Json>) {}

  begin(run: Run): void {
    this.started = { run, inputs: new Inputs(run, this.flags) }
  }

  enter(call: SupervisedCall): (result: Dict, hidesDiff: boolean) => void {
    const written = new Set<History | PlannedRelease>()
    this.running.set(call, written)
    return (result, hidesDiff) => {
      this.running.delete(call)
      this.hasNoLog ||= call.isCensored
      const grade = GRADES.find(each => each === result.get('forecast')) ?? 'verified'
      for (const each of written) {
        each.task ??= nameOfTask(call)
        if (GRADES.indexOf(grade) > GRADES.indexOf(each.grade)) each.grade = grade
        if (!('steps' in each)) continue
        each.isHidden ||= call.isCensored || hidesDiff
        each.mayGainDefaults ||= grade !== 'verified'
        if (call.doubts?.unknowns) each.unknowns.inherit(call.doubts.unknowns)
        each.unknowns.hasBlanks ||= Boolean(call.doubts?.hasUnknownInput)
      }
      this.noteTask(call, result, written.size > 0)
    }
  }

  read(target: Target, _object: JsonObject | undefined, from: Destination): void {
    this.reach(from, target)
  }

  async write(attempt: Attempt, send: (write: Write) => Promise<JsonObject>): Promise<JsonObject> {
    const { target, write, live } = attempt
    const answer = await send(write)
    if (attempt.isDiscarded || isReview(target) || isLock(attempt)) return answer
    const cluster = this.reach(attempt, target)
    await cluster.anchor
    const release = releaseOf(attempt)
    if (release) this.noteRelease(cluster, release, attempt, answer)
    else if (write.verb === 'delete') await this.noteStep(cluster, attempt, undefined)
    else if (write.verb !== 'create' || !target.subresource) {
      const after = wholeAfter(attempt, answer)
      if (!live || differences(contentOf(target, live), contentOf(target, after)).length)
        await this.noteStep(cluster, attempt, after)
    }
    return answer
  }

  /** Only now are all the run's secrets known. */
  async finish(): Promise<Plan | undefined> {
    if (!this.started) return undefined
    const { run, inputs } = this.started
    const { secrets } = run.modules
    const reached = [...this.clusters.values()]
    for (const { key } of await Promise.all(reached.map(each => each.anchor))) if (key) secrets.add(key)
    learnCredentials(secrets, run.extraVars)
    for (const { objects } of reached) for (const history of objects.values()) learnCredentialsOf(history, secrets)
    const clusters = await Promise.all(reached.map(each => this.describe(each, run, inputs)))
    const mask = (text: string): string => secrets.mask(text)
    return {
      format: PLAN_FORMAT,
      version: PLAN_VERSION,
      created: new Date().toISOString(),
      playbooks: inputs.playbooks,
      folder: mask(inputs.folder),
      salt: this.salt,
      inputs: clusters.length ? undefined : inputs.digests(new Digests(this.salt), this.hasNoLog),
      clusters,
      tasks: Array.from(this.tasks.values(), task => ({ ...task, name: mask(task.name), hosts: task.hosts.map(mask) })),
    }
  }

  private reach(destination: Destination, { namespace }: Target): Reached {
    const known = this.clusters.get(destination.cluster)
    if (known) return known
    const anchor = findAnchor(destination, namespace)
    const cluster = {
      destination,
      anchor,
      objects: new Map(),
      releases: new Map(),
      hasNewRules: false,
      hasEmptied: false,
    }
    this.clusters.set(destination.cluster, cluster)
    // The task has met the same fault, and a later one may reach the cluster yet.
    anchor.catch(() => this.clusters.delete(destination.cluster))
    return cluster
  }

  private async noteStep(cluster: Reached, attempt: Attempt, after: JsonObject | undefined): Promise<void> {
    const { write, live: before, server } = attempt
    const target = {
      ...attempt.target,
      name: attempt.target.name || nameOf(after) || `${cluster.objects.size}`.padStart(8, '?'),
    }
    const { resource } = target
    let history = cluster.objects.get(keyOf(target))
    if (!history) {
      const emptied = !before && cluster.hasEmptied ? await server.get(target).catch(unlessForbidden) : undefined
      history = {
        target: { ...target, subresource: undefined },
        stored: before ?? emptied,
        steps: emptied ? [{ target, before: emptied }] : [],
        allocated: [],
        unknowns: new Unknowns(this.unknowns),
        grade: 'verified',
        isHidden: false,
        isPruned: !after && this.running.size === 0,
        // A pod is given a volume with a random name.
        mayGainDefaults: cluster.hasNewRules || resource.kind === 'Pod',
      }
      cluster.objects.set(keyOf(target), history)
    }
    history.steps.push({ target, before, after, sent: after && objectAt(write.body) })
    cluster.hasNewRules ||= SETS_DEFAULTS.test(resource.kind)
    cluster.hasEmptied ||= !after && (createsNamespace(resource) || isCrd(resource))
    for (const written of this.running.values()) written.add(history)
    for (const { doubts } of this.running.keys()) if (doubts?.unknowns) history.unknowns.inherit(doubts.unknowns)
    if (after) noteChosenValues(history, attempt, after, this.began)
  }

  private noteRelease(cluster: Reached, name: string, attempt: Attempt, answer: JsonObject): void {
    const { namespace = '' } = attempt.target
    const operation = operationOf(attempt, answer)
    const known = cluster.releases.get(`${namespace}/${name}`)
    const release = known ?? { namespace, name, action: 'upgrade', grade: 'verified', ...operation }
    // An upgrade deletes old revisions too.
    if (operation && operation.action !== 'uninstall' && release.action !== 'install') Object.assign(release, operation)
    cluster.releases.set(`${namespace}/${name}`, release)
    for (const written of this.running.values()) written.add(release)
  }

  private noteTask(call: SupervisedCall, result: Dict, hasWritten: boolean): void {
    const commandLine = [...scalarsIn(result.get('cmd'))].map(([, text]) => text).join(' ')
    if (VARYING_COMMAND.test(commandLine)) this.unknowns.add([result.get('stdout'), result.get('stdout_lines')])
    if (call.task.action === 'tempfile') this.unknowns.add(result.get('path'))
    const task = this.started && unlimitedTask(call, result, hasWritten, this.started.inputs)
    if (!task) return
    // Whoever reads the file that it writes gets its unknown values too.
    if (task.unlimited === 'local' && call.doubts?.unknowns) call.doubts.unknowns.share()
    const key = stringifyJson([
      task.name,
      task.unlimited,
      call.task.location?.file ?? '',
      call.task.location?.offset ?? 0,
    ])
    const hosts = new Set([...(this.tasks.get(key)?.hosts ?? []), ...task.hosts])
    this.tasks.set(key, { ...task, hosts: [...hosts] })
  }

  private async describe(cluster: Reached, run: Run, inputs: Inputs): Promise<PlannedCluster> {
    const { destination, objects, releases } = cluster
    const { secrets } = run.modules
    const { anchor, key } = await cluster.anchor
    const digests = new Digests(this.salt, key)
    const mask = (text: string | undefined): string | undefined => text && secrets.mask(text)
    return {
      server: secrets.mask(withoutLogin(destination.identity.server)),
      login: await loginOf(destination, run, inputs),
      anchor,
      fingerprint: fingerprintOf(destination, digests),
      inputs: inputs.digests(digests, this.hasNoLog),
      objects: Array.from(objects.values(), history => new ObjectDescriber(history, digests, secrets).describe()),
      releases: Array.from(releases.values(), each => ({
        ...each,
        namespace: secrets.mask(each.namespace),
        name: secrets.mask(each.name),
        digest: digests.key ? digests.of([each.namespace, each.name]) : undefined,
        task: mask(each.task),
        chart: mask(each.chart),
      })),
    }
  }
}
