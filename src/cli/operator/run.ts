import { setMaxListeners } from 'node:events'
import os from 'node:os'
import { newRuntime } from '../../api/runtime.js'
import { ClusterPool } from '../../kube/cluster-pool.js'
import { Clusters } from '../../kube/clusters.js'
import { parseDuration } from '../../operator/duration.js'
import { Log } from '../../operator/log.js'
import { reconcileOnce, reconcileUntil } from '../../operator/operator.js'
import type { Operator } from '../../operator/settings.js'
import { readWatches, type Watch } from '../../operator/watches.js'
import { EXIT } from '../../playbook/errors.js'
import { shardMatcher } from '../../playbook/inventory/shard.js'
import { completeOptions } from '../../playbook/options.js'
import { Lasting } from '../../playbook/run/lasting.js'
import { programFolder } from '../../sandbox/folders.js'
import { InputError } from '../../values/input-error.js'
import { parseBoolean } from '../../values/text.js'
import type { OperatorFlags } from './flags.js'

export async function runOperator(flags: OperatorFlags): Promise<void> {
  const env = { ...process.env }
  const log = new Log(line => process.stdout.write(line))
  const warn = (message: string): void => log.say('warn', message)
  const watches = await readWatches(flags['watches-file'] ?? './watches.yaml', env, warn)
  const duration = (name: 'reconcile-period' | 'run-timeout' | 'graceful-shutdown-timeout', usual: string): number =>
    parseDuration(flags[name] ?? usual, `--${name}`)
  /** `stopping` starts no more runs. `ending` stops those under way. */
  const [stopping, ending] = [new AbortController(), new AbortController()]
  setMaxListeners(0, stopping.signal, ending.signal)
  const graceMs = duration('graceful-shutdown-timeout', '30s')
  for (const name of ['SIGINT', 'SIGTERM'])
    process.on(name, () => {
      const end = (): void => ending.abort(new InputError(`The operator was stopped by ${name}.`))
      if (stopping.signal.aborted || flags.once) end()
      stopping.abort()
      setTimeout(end, graceMs).unref()
    })

  const [pool, lasting] = [new ClusterPool([programFolder(env)]), new Lasting(env)]
  const forKind = (prefix: string, { kind, group }: Watch): string | undefined =>
    env[`${prefix}_${kind}_${group}`.replaceAll('.', '_').toUpperCase()]
  let hasFailed = false
  try {
    const check = flags.check ?? false
    const caller = { signal: ending.signal, warn: () => undefined, estimated: () => undefined }
    const operator: Operator = {
      cluster: new Clusters(pool).open({}, env, check ? 'isolated' : 'off', caller),
      namespaces: [...new Set((env.WATCH_NAMESPACE ?? '').split(',').flatMap(each => each.trim() || []))],
      isInShard: shardMatcher(flags.shard),
      periodMs: duration('reconcile-period', '10h'),
      runTimeoutMs: duration('run-timeout', '1h'),
      injectsOwner: true,
      options: completeOptions({
        playbooks: [],
        env,
        check,
        legacy: parseBoolean(env.TRUEUP_LEGACY_TEMPLATING ?? true) ?? true,
        ...(!env.ANSIBLE_INVENTORY && { inventory: ['localhost,'], connection: 'local' }),
      }),
      lasting,
      limitOf: watch => {
        const given =
          Number(forKind('MAX_CONCURRENT_RECONCILES', watch) ?? forKind('WORKER', watch)) ||
          flags['max-concurrent-reconciles']
        return { runs: given ?? Math.min(Math.max(os.availableParallelism(), 4), 16), lendsPlaces: !given }
      },
      verbosityOf: watch => Number(forKind('ANSIBLE_VERBOSITY', watch) ?? flags['ansible-verbosity'] ?? 2),
      newRuntime: interceptor => newRuntime({ env, pool, interceptor }),
      listenerFor: () => () => undefined,
      onReport: report => {
        hasFailed ||= report.failures.length > 0
        log.report(report, check)
      },
      warn,
    }
    if (flags.once) await reconcileOnce(watches, operator)
    else await reconcileUntil(stopping.signal, watches, operator, () => log.say('info', 'started'))
    if (flags.once && hasFailed) process.exitCode = EXIT.failed
  } finally {
    await Promise.all([pool.close(), lasting.close()])
  }
}
