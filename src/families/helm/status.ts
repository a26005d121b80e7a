import { numberAt, objectAt, textAt, type JsonObject } from '../../values/json.js'
import { chartOf } from '../chart/record.js'

/** A row of `helm list`, with the values that kubernetes.core adds. */
export function statusOf(release: JsonObject, values = objectAt(release, 'config')): JsonObject {
  const asGoPrints = (_: string, day: string, time: string, zone: string): string =>
    `${day} ${time} ${zone === 'Z' ? '+0000 UTC' : `${zone} ${zone}`.replaceAll(':', '')}`
  return {
    name: release.name,
    namespace: release.namespace,
    revision: String(numberAt(release, 'version')),
    updated: textAt(release, 'info', 'last_deployed')?.replace(/^(.*)T([\d:.]*)(.*)$/, asGoPrints) ?? '-',
    status: textAt(release, 'info', 'status'),
    chart: chartOf(release),
    app_version: textAt(release, 'chart', 'metadata', 'appVersion') ?? '',
    release_values: values,
    values,
  }
}
