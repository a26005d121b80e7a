// From the flags to what surrounds the controllers: the Lease, the probes and the metrics.
import { randomUUID } from 'node:crypto'
import os from 'node:os'
import path from 'node:path'
import packageJson from '../../../package.json' with { type: 'json' }
import type { Api } from '../../kube/client/api.js'
import { parseDuration } from '../../operator/duration.js'
import type { Log } from '../../operator/log.js'
import { metricsRoute, parseAddress, probes, serve, type Route } from '../../operator/manager/endpoints.js'
import type { LeaseSettings } from '../../operator/manager/lease.js'
import type { Metrics } from '../../operator/manager/metrics.js'
import { UsageError } from '../flags/flag.js'
import type { OperatorFlags } from './flags.js'

/** Undefined without `--leader-elect`. */
export function leaseOf(flags: OperatorFlags, env: NodeJS.ProcessEnv, ownNamespace: string): LeaseSettings | undefined {
  if (!flags['leader-elect']) return undefined
  const id = flags['leader-election-id'] || env.OPERATOR_NAME
  if (!id) throw new UsageError('--leader-elect needs a name for the Lease. Give --leader-election-id.')
  if (!['leases', undefined].includes(flags['leader-elect-resource-lock']))
    throw new UsageError("--leader-elect-resource-lock can only be 'leases'. Remove it.")
  const [durationMs, renewDeadlineMs] = [
    parseDuration(flags['leader-elect-lease-duration'] ?? '15s', '--leader-elect-lease-duration'),
    parseDuration(flags['leader-elect-renew-deadline'] ?? '10s', '--leader-elect-renew-deadline'),
  ]
  if (!(renewDeadlineMs > 0 && renewDeadlineMs < durationMs))
    throw new UsageError('--leader-elect-renew-deadline must be above 0, and below --leader-elect-lease-duration.')
  const [index = 0, count = 1] = flags.shard?.split('/').map(Number) ?? []
  return {
    namespace: flags['leader-election-namespace'] || ownNamespace,
    name: count > 1 ? `${id}-${index % count}-of-${count}` : id,
    holder: `${os.hostname()}_${randomUUID()}`,
    durationMs,
    renewDeadlineMs,
  }
}

/** Opens the ports, and adds what closes each to `closers`. Gives the metrics, unless they are off. */
export async function openEndpoints(
  flags: OperatorFlags,
  api: Api,
  log: Log,
  closers: (() => unknown)[],
): Promise<Metrics | undefined> {
  const { 'metrics-secure': isSecure, 'metrics-require-rbac': needsRights } = flags
  if (needsRights && !isSecure)
    throw new UsageError('--metrics-require-rbac would have tokens sent in the clear. Add --metrics-secure.')
  const open = async (what: string, given: string, route: Route, certificates?: string): Promise<void> => {
    const address = parseAddress(given, what)
    if (!address) return
    const endpoint = await serve(address, route, { what, certificates, warn: message => log.say('warn', message) })
    closers.push(() => endpoint.close())
    log.say('info', 'listening', { serves: route === probes ? 'probes' : 'metrics', port: endpoint.port })
  }
  await open('--health-probe-bind-address', flags['health-probe-bind-address'] ?? ':6789', probes)
  const address = flags['metrics-bind-address'] ?? ':8443'
  if (!parseAddress(address, '--metrics-bind-address')) return undefined
  const metrics = new (await import('../../operator/manager/metrics.js')).Metrics(packageJson.version)
  const route = metricsRoute(() => metrics.scrape(), needsRights ? api : undefined)
  const certificates = path.join(os.tmpdir(), 'k8s-metrics-server/serving-certs')
  await open('--metrics-bind-address', address, route, isSecure ? certificates : undefined)
  return metrics
}
