import { gunzipSync, gzipSync } from 'node:zlib'
import { nameOf, namespaceOf } from '../../kube/object/resource.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { numberAt, objectAt, parseJson, stringifyJson, textAt, type JsonObject } from '../../values/json.js'
import { LIMITS } from '../../values/limits.js'
import { INPUTS_LABEL, inputsLabel } from './inputs.js'

const RELEASE_NAME = /^(?=.{1,53}$)[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*$/

export function checkReleaseName(name: string): void {
  if (!RELEASE_NAME.test(name))
    throw new InputError(`'${name}' cannot name a release. Use up to 53 lower-case letters, digits, hyphens and dots.`)
}

export const recordName = (release: string, version: number | undefined): string =>
  `sh.helm.release.v1.${release}.v${version}`

export const isRecordName = (name: string, release: string): boolean =>
  name === recordName(release, Number(/\d+$/.exec(name)?.[0]))

export const packRecord = (record: JsonObject): string => gzipSync(stringifyJson(record)).toString('base64')

/** The Secret or ConfigMap in which Helm keeps one revision. */
export function holderOf(record: JsonObject, kind: string): JsonObject {
  const [name = '', version] = [textAt(record, 'name'), numberAt(record, 'version')]
  const [revision, digest] = [numberAt(record, 'trueup', 'revision'), textAt(record, 'trueup', 'digest')]
  const inputs = revision && digest ? { [INPUTS_LABEL]: inputsLabel(revision, digest) } : {}
  const labels = { owner: 'helm', name, status: textAt(record, 'info', 'status'), version: String(version), ...inputs }
  const head = { apiVersion: 'v1', kind, metadata: { name: recordName(name, version), labels } }
  if (kind !== 'Secret') return { ...head, data: { release: packRecord(record) } }
  return { ...head, type: 'helm.sh/release.v1', data: { release: btoa(packRecord(record)) } }
}

export function recordIn(holder: JsonObject, kind: string): JsonObject {
  try {
    const text = textAt(holder, 'data', 'release') ?? ''
    const packed = Buffer.from(kind === 'Secret' ? atob(text) : text, 'base64')
    const json = packed[0] === 0x1f ? gunzipSync(packed, { maxOutputLength: LIMITS.textLength }) : packed
    const record = objectAt(parseJson(json.toString()))
    if (!numberAt(record, 'version')) throw new Error('it has no revision number')
    return record
  } catch (error) {
    // A JSON error would quote the record, which may hold credentials.
    const reason = error instanceof SyntaxError ? 'it is not JSON' : messageOf(error)
    const name = `${namespaceOf(holder)}/${nameOf(holder)}`
    throw new InputError(`The ${kind} ${name} is no readable release record (${reason}). Restore it or delete it.`)
  }
}

export const chartOf = (record: JsonObject): string =>
  ['name', 'version'].map(key => textAt(record, 'chart', 'metadata', key)).join('-')
