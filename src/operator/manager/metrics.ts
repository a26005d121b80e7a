// The metrics have controller-runtime's and ansible-operator's names and labels, so dashboards and alerts carry over.
import { Counter, Gauge, Histogram, Registry, Summary, collectDefaultMetrics, exponentialBuckets } from 'prom-client'
import type { MetricUpdate } from '../../module/metric.js'
import { InputError } from '../../values/input-error.js'
import type { KindController } from '../controller.js'
import type { Report } from '../settings.js'
import type { Watch } from '../watches.js'
import type { Answer } from './endpoints.js'

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300]
const QUEUE_SECONDS = exponentialBuckets(1e-8, 10, 12).map(each => Number(each.toPrecision(1)))
const RESULTS = ['success', 'error', 'requeue', 'requeue_after']
const [CONTROLLER, QUEUE] = [['controller'], ['controller', 'name']]

type Kept = Counter | Gauge | Histogram | Summary

export class Metrics {
  private readonly registry = new Registry()
  private readonly ofRoles = new Map<string, { type: MetricUpdate['type']; metric: Kept }>()
  private controllers: KindController[] = []

  private readonly total = this.counter('controller_runtime_reconcile_total', 'Reconciles.', ['controller', 'result'])
  private readonly errors = this.counter('controller_runtime_reconcile_errors_total', 'Failed reconciles.', CONTROLLER)
  private readonly time = this.histogram('controller_runtime_reconcile_time_seconds', 'Time to reconcile.', CONTROLLER)
  private readonly limit = this.gauge('controller_runtime_max_concurrent_reconciles', 'The limit of runs.', CONTROLLER)
  private readonly active = this.gauge('controller_runtime_active_workers', 'Runs under way.', CONTROLLER)
  private readonly depth = this.gauge('workqueue_depth', 'Resources that wait for their turn.', QUEUE)
  private readonly adds = this.counter('workqueue_adds_total', 'Resources queued.', QUEUE)
  private readonly retries = this.counter('workqueue_retries_total', 'Retries after a failure.', QUEUE)
  private readonly waits = this.histogram('workqueue_queue_duration_seconds', 'Time queued.', QUEUE, QUEUE_SECONDS)
  private readonly work = this.histogram('workqueue_work_duration_seconds', 'Time running.', QUEUE, QUEUE_SECONDS)
  private readonly unfinished = this.gauge('workqueue_unfinished_work_seconds', 'The ages of the runs, summed.', QUEUE)
  private readonly longest = this.gauge('workqueue_longest_running_processor_seconds', "The oldest run's age.", QUEUE)
  private readonly leader = this.gauge('leader_election_master_status', '1 for the leader, 0 for a standby.', ['name'])
  private readonly results = this.gauge('ansible_operator_reconcile_result', 'Runs, by result.', ['GVK', 'result'])
  private readonly runs = this.histogram('ansible_operator_reconciles', 'The seconds that a run takes.', ['GVK'])

  constructor(version: string) {
    this.gauge('ansible_operator_build_info', "trueup's version.", ['commit', 'version']).labels('', version).set(1)
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 })
  }

  follow(controllers: KindController[], limitOf: (watch: Watch) => number): void {
    this.controllers = controllers
    for (const { watch, queue } of controllers) {
      const name = nameOf(watch)
      // A rate needs the zero before the first count.
      for (const result of RESULTS) this.total.labels(name, result).inc(0)
      this.errors.labels(name).inc(0)
      this.retries.labels(name, name).inc(0)
      this.adds.labels(name, name).inc(queue.depth + queue.active)
      this.limit.labels(name).set(limitOf(watch))
      queue.watcher = {
        added: () => this.adds.labels(name, name).inc(),
        started: waitedMs => this.waits.labels(name, name).observe(waitedMs / 1000),
      }
    }
  }

  lead(lease: string, isLeader: boolean): void {
    this.leader.labels(lease).set(Number(isLeader))
  }

  count({ watch, failures, seconds, requeueMs }: Report): void {
    const [name, hasFailed] = [nameOf(watch), failures.length > 0]
    const kind = `${watch.group}/${versionOf(watch)}, Kind=${watch.kind}`
    this.total.labels(name, hasFailed ? 'error' : requeueMs === undefined ? 'success' : 'requeue_after').inc()
    this.errors.labels(name).inc(Number(hasFailed))
    this.retries.labels(name, name).inc(Number(hasFailed))
    this.results.labels(kind, hasFailed ? 'failed' : 'succeeded').inc()
    for (const each of [this.time.labels(name), this.work.labels(name, name), this.runs.labels(kind)])
      each.observe(seconds)
  }

  /** For osdk_metric. */
  record({ name, help, type, step }: MetricUpdate): void {
    const known = this.ofRoles.get(name)
    if (!known && this.registry.getSingleMetric(name))
      throw new InputError(`${name} is one of the operator's own metrics. Choose another name.`)
    if (known && known.type !== type) throw new InputError(`${name} is a ${known.type}. Give the ${type} another name.`)
    const metric = known?.metric ?? this.make(type, name, help || name)
    this.ofRoles.set(name, { type, metric })
    if (!step) return
    if ('observe' in metric) metric.observe(step.value)
    else if (step.verb === 'set' && 'set' in metric) metric.set(step.value)
    else metric.inc(step.value)
  }

  async scrape(): Promise<Answer> {
    for (const { watch, queue } of this.controllers) {
      const [name, ages] = [nameOf(watch), queue.agesMs.map(ms => ms / 1000)]
      this.active.labels(name).set(queue.active)
      this.depth.labels(name, name).set(queue.depth)
      this.unfinished.labels(name, name).set(ages.reduce((sum, each) => sum + each, 0))
      this.longest.labels(name, name).set(Math.max(0, ...ages))
    }
    return { status: 200, body: await this.registry.metrics(), type: this.registry.contentType }
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name, help, labelNames, registers: [this.registry] })
  }

  private gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, registers: [this.registry] })
  }

  private histogram(name: string, help: string, labelNames: string[], buckets = SECONDS): Histogram {
    return new Histogram({ name, help, labelNames, buckets, registers: [this.registry] })
  }

  private make(type: MetricUpdate['type'], name: string, help: string): Kept {
    if (type !== 'summary') return this[type](name, help, [])
    // Go's client gives no quantiles unless it is asked.
    return new Summary({ name, help, percentiles: [], registers: [this.registry] })
  }
}

const versionOf = ({ apiVersion }: Watch): string => apiVersion.replace(/.*\//, '')

const nameOf = (watch: Watch): string => `${watch.kind}-${versionOf(watch)}-controller`.toLowerCase()
