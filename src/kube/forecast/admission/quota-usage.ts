import { dig, objectAt, objectsAt, stringifyJson, textAt, type Json, type JsonObject } from '../../../values/json.js'
import type { Resource } from '../../object/resource.js'

/** By the keys of a quota's `hard`, in thousandths. */
export type Usage = Map<string, number>

/** Some usage depends on details, such as which init containers run together, so only its bounds are known. */
export type Bound = 'least' | 'most'

const [DECIMAL, BINARY] = ['num kMGTPE', ' KMGTPE']

/** A quantity such as 500m or 2Gi, in thousandths. */
export function thousandths(quantity: Json | undefined): number {
  const text = typeof quantity === 'string' ? quantity : stringifyJson(quantity ?? 0)
  const [, amount = '', unit = '', binary] = /^(.*?)(?:([numkKMGTPE])(i)?)?$/.exec(text) ?? []
  const factor = binary ? 1024 ** BINARY.indexOf(unit) : 1000 ** (DECIMAL.indexOf(unit || ' ') - 3)
  return Math.round(Number(amount) * factor * 1000)
}

/** What an object takes of a quota. */
export function usageOf({ group, kind, plural }: Resource, object: JsonObject | undefined, bound: Bound): Usage {
  const usage: Usage = new Map()
  const add = (key: string, amount: Json | undefined): void =>
    void usage.set(key, (usage.get(key) ?? 0) + thousandths(amount))
  if (!object) return usage
  add(group ? `count/${plural}.${group}` : `count/${plural}`, 1)
  if (group || (kind === 'Pod' && /^(Succeeded|Failed)$/.test(textAt(object, 'status', 'phase') ?? ''))) return usage
  add(plural, 1)

  const spec = objectAt(object, 'spec')
  if (kind === 'Pod') {
    const overhead = { resources: { requests: spec.overhead, limits: spec.overhead } }
    const more = bound === 'most' ? [...objectsAt(spec, 'initContainers'), spec, overhead] : []
    for (const part of [...objectsAt(spec, 'containers'), ...more]) {
      for (const [name, amount] of Object.entries(objectAt(part, 'resources', 'limits'))) add(`limits.${name}`, amount)
      for (const [name, amount] of Object.entries(objectAt(part, 'resources', 'requests')))
        for (const key of [name, `requests.${name}`]) add(key, amount)
    }
  } else if (kind === 'Service') {
    const isBalanced = spec.type === 'LoadBalancer'
    const mayHavePorts = isBalanced && (bound === 'most' || spec.allocateLoadBalancerNodePorts !== false)
    if (isBalanced) add('services.loadbalancers', 1)
    if (spec.type === 'NodePort' || mayHavePorts) add('services.nodeports', objectsAt(spec, 'ports').length)
  } else if (kind === 'PersistentVolumeClaim') {
    const ofClass = `${textAt(spec, 'storageClassName')}.storageclass.storage.k8s.io/`
    add(ofClass + plural, 1)
    for (const prefix of ['', ofClass]) add(`${prefix}requests.storage`, dig(spec, 'resources', 'requests', 'storage'))
  }
  return usage
}
