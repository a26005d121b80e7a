import os from 'node:os'
import { readSystemFile } from '../../../machine/system-files.js'
import { withFloats, type JsonObject } from '../../../values/json.js'

export function hardwareFacts(): JsonObject {
  const [oneMinute, fiveMinutes, fifteenMinutes] = os.loadavg()
  return {
    ...processorFacts(),
    ...memoryFacts(),
    uptime_seconds: Math.floor(os.uptime()),
    loadavg: withFloats({ '1m': oneMinute, '5m': fiveMinutes, '15m': fifteenMinutes }, ['1m', '5m', '15m']),
  }
}

function processorFacts(): JsonObject {
  const info = readSystemFile('/proc/cpuinfo')
  const valuesOf = (key: string): string[] =>
    Array.from(info.matchAll(new RegExp(`^(?:${key})\\s*: (.*)`, 'gm')), ([, value = '']) => value)
  const vcpus = valuesOf('processor').length || os.cpus().length
  const sockets = new Set(valuesOf('physical id')).size || vcpus
  const cores = Number(valuesOf('cpu cores')[0] ?? 1)
  return {
    processor: valuesOf('processor|vendor_id|model name'),
    processor_count: sockets,
    processor_cores: cores,
    processor_threads_per_core: Math.max(1, Math.round(vcpus / sockets / cores)),
    processor_vcpus: vcpus,
    processor_nproc: os.availableParallelism(),
  }
}

function memoryFacts(): JsonObject {
  const info = readSystemFile('/proc/meminfo')
  const megabytes = (key: string): number =>
    Math.floor(Number(new RegExp(`^${key}:\\s*(\\d+)`, 'm').exec(info)?.[1] ?? 0) / 1024)
  const total = Math.floor(os.totalmem() / 2 ** 20)
  const free = megabytes('MemFree') || Math.floor(os.freemem() / 2 ** 20)
  const uncached = free + megabytes('Cached') + megabytes('Buffers')
  const [swapTotal, swapFree] = [megabytes('SwapTotal'), megabytes('SwapFree')]
  return {
    memtotal_mb: total,
    memfree_mb: free,
    swaptotal_mb: swapTotal,
    swapfree_mb: swapFree,
    memory_mb: {
      real: { total, used: total - free, free },
      nocache: { free: uncached, used: total - uncached },
      swap: { total: swapTotal, free: swapFree, used: swapTotal - swapFree, cached: megabytes('SwapCached') },
    },
  }
}
