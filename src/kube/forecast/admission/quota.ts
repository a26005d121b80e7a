import sumBy from 'lodash/sumBy.js'
import { dig, listAt, objectAt, objectsAt, type JsonObject } from '../../../values/json.js'
import { unlessForbidden } from '../../object/errors.js'
import { collectionPath, isKind, nameOf } from '../../object/resource.js'
import { mayEnd, wouldStir } from '../controllers.js'
import type { Forecast } from '../overlay.js'
import type { Proposal, AdmissionContext } from './proposal.js'
import { thousandths, usageOf, type Bound } from './usage.js'

export interface QuotaVerdict {
  refusal?: string
  /** The server's word holds, whatever came before. */
  isSure: boolean
}

/** A dry run is charged against the usage that is stored. This adds what the earlier would-be writes take. */
export async function judgeQuotas(proposal: Proposal, around: AdmissionContext): Promise<QuotaVerdict> {
  const { target, before, stored, after } = proposal
  const { resource, namespace } = target
  const beside = around.earlier.filter(each => namespace && each.target.namespace === namespace)
  const uses = (object: JsonObject | undefined, key: string, bound: Bound): number =>
    usageOf(resource, object, bound).get(key) ?? 0
  const grown = [...usageOf(resource, after, 'most').keys()].filter(
    key => uses(after, key, 'most') > uses(before, key, 'most'),
  )
  const isKin = (each: Forecast): boolean => isKind(each.target.resource, resource.group, resource.kind)
  const kin = beside.filter(isKin)
  const rewritten = beside.filter(each => isKind(each.target.resource, '', 'ResourceQuota'))
  const isStirred = beside.some(each => wouldStir(each, resource))
  if (grown.length === 0 || !(kin.length || rewritten.length || isStirred)) return { isSure: true }

  const live = (path: string): Promise<JsonObject[] | undefined> =>
    around.overlay.isNewNamespace(namespace)
      ? Promise.resolve([])
      : around.ask(path).then(list => objectsAt(list, 'items'), unlessForbidden)
  const found = await live(`/api/v1/namespaces/${namespace}/resourcequotas`)
  const untouched = (found ?? []).filter(quota => !rewritten.some(each => each.target.name === nameOf(quota)))
  // What is deleted or scaled down takes its dependents along.
  const mayShrink = beside.some(each =>
    isKin(each) ? mayEnd(each.object) : !each.object || (each.stored && wouldStir(each, resource)),
  )
  const changes: Pick<Forecast, 'object' | 'stored'>[] = [...kin, { stored, object: after }]

  let isSure = found !== undefined
  for (const quota of [...untouched, ...rewritten.flatMap(({ object }) => (object ? [object] : []))]) {
    const hard = objectAt(quota, 'spec', 'hard')
    const isScoped = listAt(quota, 'spec', 'scopes').length > 0 || dig(quota, 'spec', 'scopeSelector') !== undefined
    // A quota on compute also refuses a pod that names no amount.
    if (!untouched.includes(quota) && resource.kind === 'Pod') isSure = false
    for (const key of grown.filter(each => each in hard)) {
      // A quota that is about to change need not be counting this yet.
      const objects = untouched.includes(quota) ? undefined : await live(collectionPath(resource, namespace))
      const total = (bound: Bound): number =>
        (objects ? sumBy(objects, each => uses(each, key, bound)) : thousandths(dig(quota, 'status', 'used', key))) +
        sumBy(changes, each => {
          const change = uses(each.object, key, bound) - uses(each.stored, key, 'most')
          // What is freed is taken off only when the quota's controller gets round to it.
          return bound === 'most' ? Math.max(change, 0) : change
        })
      const limit = thousandths(hard[key])
      if (total('least') > limit && !mayShrink && !isScoped)
        return {
          isSure: false,
          refusal: `exceeded quota: ${nameOf(quota)}, whose limit of ${key} earlier writes use up`,
        }
      if (total('most') > limit || isStirred || !untouched.includes(quota)) isSure = false
    }
  }
  return { isSure }
}
