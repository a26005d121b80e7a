import sumBy from 'lodash/sumBy.js'
import { dig, listAt, objectAt, objectsAt, type JsonObject } from '../../../values/json.js'
import { unlessForbidden } from '../../object/errors.js'
import { collectionPath, isKind, nameOf } from '../../object/resource.js'
import { mayEnd, cascadesTo } from '../controllers.js'
import type { Forecast } from '../overlay.js'
import { thousandths, usageOf, type Bound } from './quota-usage.js'
import type { AdmissionRequest, AdmissionContext } from './request.js'

export interface QuotaVerdict {
  denial?: string
  /** The dry run's answer holds, whatever the earlier would-be writes were. */
  isSure: boolean
}

/** A dry run is charged against the usage that is stored. This adds what the earlier would-be writes take. */
export async function checkQuotas(request: AdmissionRequest, context: AdmissionContext): Promise<QuotaVerdict> {
  const { target, before, stored, after } = request
  const { resource, namespace } = target
  const neighbours = context.earlier.filter(each => namespace && each.target.namespace === namespace)
  const uses = (object: JsonObject | undefined, key: string, bound: Bound): number =>
    usageOf(resource, object, bound).get(key) ?? 0
  const grown = [...usageOf(resource, after, 'most').keys()].filter(
    key => uses(after, key, 'most') > uses(before, key, 'most'),
  )
  const isSameKind = (each: Forecast): boolean => isKind(each.target.resource, resource.group, resource.kind)
  const sameKind = neighbours.filter(isSameKind)
  const rewritten = neighbours.filter(each => isKind(each.target.resource, '', 'ResourceQuota'))
  const isCascadedTo = neighbours.some(each => cascadesTo(each, resource))
  if (grown.length === 0 || !(sameKind.length || rewritten.length || isCascadedTo)) return { isSure: true }

  const live = (path: string): Promise<JsonObject[] | undefined> =>
    context.overlay.isNewNamespace(namespace)
      ? Promise.resolve([])
      : context.ask(path).then(list => objectsAt(list, 'items'), unlessForbidden)
  const found = await live(`/api/v1/namespaces/${namespace}/resourcequotas`)
  const untouched = (found ?? []).filter(quota => !rewritten.some(each => each.target.name === nameOf(quota)))
  // What is deleted or scaled down takes its dependents along.
  const mayShrink = neighbours.some(each =>
    isSameKind(each) ? mayEnd(each.object) : !each.object || (each.stored && cascadesTo(each, resource)),
  )
  const changes: Pick<Forecast, 'object' | 'stored'>[] = [...sameKind, { stored, object: after }]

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
          denial: `exceeded quota: ${nameOf(quota)}, whose limit of ${key} earlier writes use up`,
        }
      if (total('most') > limit || isCascadedTo || !untouched.includes(quota)) isSure = false
    }
  }
  return { isSure }
}
