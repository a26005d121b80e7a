import { isDeepStrictEqual } from 'node:util'
import type { Cluster } from '../../kube/cluster.js'
import type { Change } from '../../kube/object/change.js'
import type { Target } from '../../kube/object/resource.js'
import { readThenWrite } from '../../kube/write/read-then-write.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { mustExist } from './select.js'

export type TaintEdit = 'add' | 'remove' | 'replace'

/** The node controller keeps these in step with the node's conditions, and would put one straight back. */
const CONTROLLERS_OWN =
  /^node\.kubernetes\.io\/(not-ready|unreachable|unschedulable|network-unavailable|(memory|disk|pid)-pressure)$/

export function taint(cluster: Cluster, node: Target, edit: TaintEdit, given: JsonObject[]): Promise<Change> {
  return readThenWrite(cluster, node, live => {
    const current = objectsAt(mustExist(node, live), 'spec', 'taints')
    const taints = editTaints(current, edit, given)
    return isDeepStrictEqual(taints, current) ? undefined : { verb: 'patch', type: 'merge', body: { spec: { taints } } }
  })
}

/** Taints that stay keep their place and their `timeAdded`, so that asking twice changes nothing. */
export function editTaints(current: JsonObject[], edit: TaintEdit, given: JsonObject[]): JsonObject[] {
  const isGiven = (each: JsonObject): boolean => given.some(wanted => names(wanted, each))
  if (edit === 'remove') return current.filter(each => !isGiven(each))
  const stays = (each: JsonObject): boolean =>
    edit === 'add' || isGiven(each) || CONTROLLERS_OWN.test(textAt(each, 'key') ?? '')
  const kept = current.filter(stays)
  const added = given.reduce((all, wanted) => (all.some(each => names(wanted, each)) ? all : [...all, wanted]), kept)
  return added.map(each => {
    const wanted = given.findLast(candidate => names(candidate, each))
    return !wanted || (wanted.value ?? '') === (each.value ?? '') ? each : { ...wanted, effect: each.effect }
  })
}

/** A taint is known by its key and effect. With no effect, it stands for every taint of that key. */
const names = (wanted: JsonObject, each: JsonObject): boolean =>
  wanted.key === each.key && (!wanted.effect || wanted.effect === each.effect)
