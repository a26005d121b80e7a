import { newRuntime } from '../../api/runtime.js'
import { ClusterPool } from '../../kube/cluster-pool.js'
import type { Cluster } from '../../kube/cluster.js'
import { Clusters } from '../../kube/clusters.js'
import { makeTempFolder } from '../../machine/files/temp-folder.js'
import { parseDuration } from '../../operator/duration.js'
import { recordEvent } from '../../operator/events.js'
import type { Log } from '../../operator/log.js'
import { Lease, type LeaseSettings } from '../../operator/manager/lease.js'
import { reconcileOnce, reconcileUntil } from '../../operator/operator.js'
import type { Operator } from '../../operator/settings.js'
import { readWatches, type Watch } from '../../operator/watches.js'
import { EXIT } from '../../playbook/errors.js'
import { shardMatcher } from '../../playbook/inventory/shard.js'
import { Lasting } from '../../playbook/run/lasting.js'
import { programFolder } from '../../sandbox/folders.js'
import type { OperatorFlags } from './flags.js'
import { FlaggedLog } from './logging.js'
import { leaseOf, openEndpoints } from './manager.js'
import { settingsOfKind, type KindSettings } from './per-kind.js'
import { environmentOf, playOptions, readAnsibleArgs } from './play-options.js'
import { stopOnSignals, type Stop } from './stopping.js'

type Closers = (() => unknown)[]

export async function runOperator(flags: OperatorFlags): Promise<void> {
  const closers: Closers = []
  try {
    await operate(flags, closers)
  } finally {
    for (const close of closers.reverse()) await close()
  }
}

async function operate(flags: OperatorFlags, closers: Closers): Promise<void> {
  const duration = (name: 'reconcile-period' | 'run-timeout' | 'graceful-shutdown-timeout', usual: string): number =>
    parseDuration(flags[name] ?? usual, `--${name}`)
  const graceMs = duration('graceful-shutdown-timeout', '30s')
  // To ansible-operator, a negative time is no limit.
  const stop = stopOnSignals(flags.once ? 0 : flags['graceful-shutdown-timeout']?.startsWith('-') ? Infinity : graceMs)
  const [env, args] = [environmentOf(flags), readAnsibleArgs(flags['ansible-args'])]
  const log = new FlaggedLog(line => process.stdout.write(line), flags, env)
  const warn = (message: string): void => log.say('warn', message)
  const watches = await readWatches(flags['watches-file'] ?? './watches.yaml', env, warn)
  const kinds = new Map(watches.map(watch => [watch, settingsOfKind(watch, flags, env, warn)]))
  const settingsOf = (watch: Watch): KindSettings => kinds.get(watch) ?? settingsOfKind(watch, flags, env, warn)

  const [pool, lasting, temp] = [new ClusterPool([programFolder(env)]), new Lasting(env), makeTempFolder()]
  closers.push(temp.remove, () => Promise.all([pool.close(), lasting.close()]))
  const options = await playOptions(args, { env, check: flags.check ?? false, signal: stop.ending }, temp.folder)
  const open = (check: boolean, signal: AbortSignal): Cluster =>
    new Clusters(pool).open({}, env, check ? 'isolated' : 'off', {
      signal,
      warn: () => undefined,
      estimated: () => undefined,
    })
  const cluster = open(options.check, stop.ending)
  // The Lease is released after `ending`, and a review of a token is no write.
  const { api } = open(false, new AbortController().signal)
  const isInShard = shardMatcher(flags.shard)
  const election = flags.once || options.check ? undefined : leaseOf(flags, env, cluster.ownNamespace)
  const [periodMs, runTimeoutMs] = [duration('reconcile-period', '10h'), duration('run-timeout', '1h')]
  const metrics = flags.once ? undefined : await openEndpoints(flags, api, log, closers)

  const operator: Operator = {
    cluster,
    namespaces: [...new Set((env.WATCH_NAMESPACE ?? '').split(',').flatMap(each => each.trim() || []))],
    isInShard,
    periodMs,
    runTimeoutMs,
    injectsOwner: flags['inject-owner-ref'] ?? true,
    options,
    lasting,
    limitOf: watch => settingsOf(watch).limit,
    verbosityOf: watch => settingsOf(watch).verbosity + (args.verbose ?? 0),
    newRuntime: interceptor => newRuntime({ env, pool, interceptor, recordMetric: metrics?.record.bind(metrics) }),
    listenerFor: (...run) => log.listenerFor(...run),
    onReport: report => {
      if (flags.once && report.failures.length) process.exitCode = EXIT.failed
      metrics?.count(report)
      log.report(report, options.check)
    },
    warn,
  }
  if (flags.once) return reconcileOnce(watches, operator)
  if (election) {
    const lease = new Lease(api, election, warn)
    closers.push(() => lease.release())
    metrics?.lead(election.name, false)
    if (!(await lead(lease, election, { stop, log, cluster }))) return
    metrics?.lead(election.name, true)
  }
  await reconcileUntil(stop.stopping, watches, operator, controllers => {
    metrics?.follow(controllers, watch => settingsOf(watch).limit.runs)
    log.say('info', 'started')
  })
}

/** False if the operator is stopped while it is a standby. */
async function lead(
  lease: Lease,
  { namespace, name, holder }: LeaseSettings,
  { stop, log, cluster }: { stop: Stop; log: Log; cluster: Cluster },
): Promise<boolean> {
  const fields = { lease: `${namespace}/${name}`, holder }
  log.say('info', 'standing by', fields)
  const held = await lease.acquire(stop.stopping, reason => {
    stop.end(reason)
    process.exitCode = EXIT.error
    log.say('error', reason.message)
  })
  if (!held) return false
  log.say('info', 'leading', fields)
  const elected = { type: 'Normal', reason: 'LeaderElection', message: `${holder} became leader` } as const
  // The operator need not have the right to record it.
  recordEvent(cluster, held, elected).catch(() => undefined)
  return true
}
