import mapValues from 'lodash/mapValues.js'
import { diffOf } from '../../kube/object/diff.js'
import type { Target } from '../../kube/object/resource.js'
import { masked } from '../../module/secrets/masking.js'
import type { Secrets } from '../../module/secrets/secrets.js'
import { withValue } from '../../values/json-edit.js'
import {
  canonicalJson,
  dig,
  fromJson,
  isObject,
  objectAt,
  toJson,
  type Json,
  type JsonObject,
} from '../../values/json.js'
import { partsAround, type Unknowns } from '../../values/unknowns.js'
import { stepsIn } from './fields.js'
import type { History } from './history.js'

export const SHOWN_UNKNOWN = '(unknown)'

/** From the stored object to the last forecast, masked. `shown` has its name as it may be shown. */
export function shownDiff(
  { stored, steps, unknowns, allocated }: History,
  shown: Target,
  secrets: Secrets,
): JsonObject {
  const subresource = steps.find(({ target }) => target.subresource === 'status')?.target.subresource
  const last = steps.at(-1)?.after
  const diff = diffOf({ target: { ...shown, subresource }, changed: true, before: stored, after: last })
  // No dry run can give an address to a Service whose name is still taken.
  const isRenewed =
    last?.kind === 'Service' && steps.some(step => !step.after) && dig(last, 'spec', 'type') !== 'ExternalName'
  const unseen =
    isRenewed && !dig(last, 'spec', 'clusterIP') ? ['clusterIP', 'clusterIPs'].map(key => ['spec', key]) : []
  const marked = allocated
    .filter(path => dig(diff.after, ...path) !== undefined)
    .concat(unseen)
    .reduce(
      (object, path) => withValue(object, path, SHOWN_UNKNOWN),
      objectAt(withMarks(diff.after, diff.before, unknowns)),
    )
  const whole = objectAt(toJson(masked(fromJson({ diff: { ...diff, after: marked } }), secrets)), 'diff')
  if (!stored || !last) return whole
  // What does not change may hold anyone's secrets. Masking can make two values look alike, so the real ones decide.
  return {
    ...whole,
    before: changedPart(whole.before, diff.before, marked),
    after: changedPart(whole.after, marked, diff.before),
  }
}

const isSame = (a: Json | undefined, b: Json | undefined): boolean => canonicalJson(a) === canonicalJson(b)

function withMarks(value: Json | undefined, old: Json | undefined, unknowns: Unknowns): Json | undefined {
  if (isSame(value, old)) return value
  if (unknowns.isBlank(value)) return SHOWN_UNKNOWN
  if (Array.isArray(value)) return value.map((item, n) => withMarks(item, dig(old, n), unknowns) ?? null)
  if (isObject(value)) return mapValues(value, (item, key) => withMarks(item, dig(old, key), unknowns))
  if (!unknowns.isIn(value)) return value
  return typeof value === 'string' ? partsAround(value, unknowns.find(value)).join(SHOWN_UNKNOWN) : SHOWN_UNKNOWN
}

/** `shown`, which is `own` with masks, less what `other` has too. An item of a list keeps its name. */
function changedPart(shown: Json | undefined, own: Json | undefined, other: Json | undefined): Json | undefined {
  if (isObject(shown) && isObject(other)) {
    const keys = Object.keys(shown).filter(
      key => key === 'name' || dig(own, key) === undefined || !isSame(dig(own, key), dig(other, key)),
    )
    return Object.fromEntries(keys.map(key => [key, changedPart(shown[key], dig(own, key), dig(other, key))]))
  }
  const [items, others] = [stepsIn(own), stepsIn(other)]
  if (!Array.isArray(shown) || !items || !others) return shown
  return Array.from(items, ([step, item], n) => changedPart(shown[n], item, others.get(step)) ?? null)
}
