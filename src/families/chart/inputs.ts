import { createHash } from 'node:crypto'
import { canonicalJson, dig, numberAt, stringifyJson, textAt, type JsonObject } from '../../values/json.js'

/**
 * On the Secret that holds a record: `REVISION.DIGEST`. Helm stores no subcharts, and drops fields that it does not know,
 * but keeps labels. It also copies them to later revisions, so the label says which revision it describes.
 */
export const INPUTS_LABEL = 'trueup.inputs'

/** A label holds 63 characters. */
const DIGEST_LENGTH = 40

/** The `.Release.IsUpgrade` and `.Release.Revision` that a revision was rendered with. */
export interface ReleaseState {
  isUpgrade: boolean
  revision: number
}

/** The deployed revision, with what is known of its inputs. */
export interface Deployed {
  record: JsonObject
  releaseState: ReleaseState
  /** Of its source, if trueup created it. It never covers values: a password could be guessed from it. */
  digest?: string
}

export function digestOf(inputs: Iterable<readonly [name: string, content: string | Buffer]>): string {
  const hash = createHash('sha256')
  for (const [name, content] of inputs) hash.update(`${name}\0${content.length}\0`).update(content)
  return hash.digest('hex').slice(0, DIGEST_LENGTH)
}

export const inputsLabel = (revision: number, digest: string): string => `${revision}.${digest.slice(0, DIGEST_LENGTH)}`

/** `recordOf` gives any earlier revision that is still kept. */
export function deployedFrom(
  record: JsonObject,
  label: string | undefined,
  recordOf: (version: number) => JsonObject | undefined,
): Deployed {
  const releaseState = releaseStateOf(record, recordOf)
  const [labelled, digest] = label?.split('.') ?? []
  const own = textAt(record, 'trueup', 'digest')?.slice(0, DIGEST_LENGTH)
  return { record, releaseState, digest: own ?? (Number(labelled) === releaseState.revision ? digest : undefined) }
}

/** In 0.1.0, `release` stored a longer digest, of every file in the folder. A chart's content cannot be compared with it. */
export const hasDigestOfFolder = (record: JsonObject): boolean =>
  (textAt(record, 'trueup', 'digest')?.length ?? 0) > DIGEST_LENGTH

/** A rollback copies an earlier revision's manifests, and helm says so only in the description. */
function releaseStateOf(record: JsonObject, recordOf: (version: number) => JsonObject | undefined): ReleaseState {
  const recorded = numberAt(record, 'trueup', 'revision')
  if (recorded) return { isUpgrade: dig(record, 'trueup', 'isUpgrade') === true, revision: recorded }
  const own = numberAt(record, 'version') ?? 0
  const copied = Number(/^Rollback to (\d+)$/.exec(textAt(record, 'info', 'description') ?? '')?.[1])
  const original = copied < own ? recordOf(copied) : undefined
  const revision = copied < own ? copied : own
  return original ? releaseStateOf(original, recordOf) : { isUpgrade: revision > 1, revision }
}

/** Helm stores every number as a float. */
export function sameValues(a: JsonObject, b: JsonObject): boolean {
  const stored = (values: JsonObject): string => canonicalJson(JSON.parse(stringifyJson(values)) as JsonObject)
  return stored(a) === stored(b)
}
