import { gunzipSync } from 'node:zlib'
import type { Attempt } from '../../kube/interceptor.js'
import { objectAt, parseJson, textAt, type JsonObject } from '../../values/json.js'
import { LIMITS } from '../../values/limits.js'
import type { PlannedRelease } from './format.js'

const isHolder = ({ target: { resource } }: Attempt): boolean =>
  resource.group === '' && ['Secret', 'ConfigMap'].includes(resource.kind)

/** The release whose history a write is to. A plan allows these by the release, since they hold times and secrets. */
export function releaseOf(attempt: Attempt): string | undefined {
  const { target, live, write } = attempt
  const isHelms = isHolder(attempt) && textAt(live ?? write.body, 'metadata', 'labels', 'owner') === 'helm'
  return isHelms ? /^sh\.helm\.release\.v1\.(.+)\.v\d+$/.exec(target.name)?.[1] : undefined
}

/** Only a real run takes a release's lock. */
export const isLock = (attempt: Attempt): boolean =>
  isHolder(attempt) &&
  attempt.target.name.startsWith('trueup.lock.') &&
  textAt(attempt.live ?? attempt.write.body, 'type') === 'trueup/lock.v1'

/** What a write to its history says is being done to a release. Undefined if it is only bookkeeping. */
export function operationOf(
  { write, live }: Attempt,
  answer: JsonObject,
): Pick<PlannedRelease, 'action' | 'chart'> | undefined {
  const label = (name: string): string =>
    textAt(write.verb === 'delete' ? live : answer, 'metadata', 'labels', name) ?? ''
  if (live)
    return write.verb === 'delete' || label('status').startsWith('uninstall') ? { action: 'uninstall' } : undefined
  const record = recordIn(answer)
  const isRollback = label('status') === 'pending-rollback'
  const isInstall = label('status') === 'pending-install' || label('version') === '1'
  const chart = ['name', 'version'].flatMap(key => textAt(record, 'chart', 'metadata', key) ?? []).join('-')
  return { action: isRollback ? 'rollback' : isInstall ? 'install' : 'upgrade', chart: chart || undefined }
}

function recordIn(holder: JsonObject): JsonObject {
  try {
    const text = textAt(holder, 'data', 'release') ?? ''
    const packed = Buffer.from(holder.kind === 'Secret' ? atob(text) : text, 'base64')
    return objectAt(parseJson(gunzipSync(packed, { maxOutputLength: LIMITS.textLength }).toString()))
  } catch {
    // The chart's name is only shown.
    return {}
  }
}
