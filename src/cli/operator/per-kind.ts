// The settings that a variable such as MAX_CONCURRENT_RECONCILES_KIND_GROUP gives to one kind.
import os from 'node:os'
import type { Limit } from '../../operator/queue.js'
import type { Watch } from '../../operator/watches.js'
import { UsageError } from '../flags/flag.js'
import type { OperatorFlags } from './flags.js'

const [LEAST_RUNS, MOST_RUNS, MOST_VERBOSITY] = [4, 16, 7]

export interface KindSettings {
  limit: Limit
  verbosity: number
}

/** As in ansible-operator, a variable with a bad value gives way to the flag. */
export function settingsOfKind(
  { kind, group }: Pick<Watch, 'kind' | 'group'>,
  flags: Pick<OperatorFlags, 'max-concurrent-reconciles' | 'ansible-verbosity'>,
  env: NodeJS.ProcessEnv,
  warn: (message: string) => void,
): KindSettings {
  const variable = (prefix: string, least: number, most = Infinity): number | undefined => {
    const name = `${prefix}_${kind}_${group}`.replaceAll('.', '_').toUpperCase()
    const text = env[name]
    if (!text) return undefined
    if (/^\+?\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    warn(`${name} is ignored. Set it to a whole number from ${least}${most < Infinity ? ` to ${most}` : ' up'}.`)
    return undefined
  }
  const { 'max-concurrent-reconciles': flagged, 'ansible-verbosity': verbosity = 2 } = flags
  if (verbosity < 0 || verbosity > MOST_VERBOSITY) throw new UsageError('--ansible-verbosity must be from 0 to 7.')
  const runs = variable('MAX_CONCURRENT_RECONCILES', 1) ?? variable('WORKER', 1) ?? flagged
  const usual = Math.min(Math.max(os.availableParallelism(), LEAST_RUNS), MOST_RUNS)
  return {
    // controller-runtime takes a limit below 1 for 1.
    limit: { runs: Math.max(runs ?? usual, 1), lendsPlaces: runs === undefined },
    verbosity: variable('ANSIBLE_VERBOSITY', 0, MOST_VERBOSITY) ?? verbosity,
  }
}
