import { truthy } from '../../templating/convert.js'
import type { Location } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import type { Dict } from '../../values/value.js'
import type { Reported, Status } from '../events.js'
import { listed } from '../model.js'
import type { Attempt } from './attempt.js'
import { concealed } from './conceal.js'

/** A task's result for one host, with what is needed to show it. */
export interface Outcome {
  result: Dict
  isLoop?: boolean
  isOutput?: boolean
  origin?: Location
}

export const isSet = (result: Dict, key: string): boolean => truthy(result.get(key) ?? false)

export const statusOf = (result: Dict): Status =>
  (['failed', 'skipped', 'changed'] as const).find(key => isSet(result, key)) ?? 'ok'

/** Tells of a result's warnings, counts its forecast, and gives the fields of its event. */
export function reported({ run, host }: Attempt, { result, isOutput = false, origin }: Outcome): Reported {
  for (const warning of listed(result.get('warnings'))) run.emit({ event: 'warning', message: toText(warning) })
  const grade = result.get('forecast')
  if (typeof grade === 'string') run.forecasts.set(grade, (run.forecasts.get(grade) ?? 0) + 1)
  return {
    host: host.name,
    status: statusOf(result),
    diffs: listed(result.get('diff')),
    isOutput,
    origin,
    // Most results are never printed, so they are masked only on demand.
    get result() {
      return isOutput ? result : (concealed(result, run.modules.secrets) as Dict)
    },
  }
}
