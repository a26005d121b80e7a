import { numberAt, objectsAt, type JsonObject } from '../../values/json.js'

/** A count in an object's status. The server leaves out a zero. */
export const statusCount = (object: JsonObject, field: string): number => numberAt(object, 'status', field) ?? 0
export const generationOf = (object: JsonObject): number => numberAt(object, 'metadata', 'generation') ?? 0
export const replicasOf = (object: JsonObject): number => numberAt(object, 'spec', 'replicas') ?? 1
/** Whether its controller has seen the latest spec. */
export const isObserved = (object: JsonObject): boolean =>
  statusCount(object, 'observedGeneration') >= generationOf(object)
export const conditionOf = (object: JsonObject | undefined, type: string): JsonObject | undefined =>
  objectsAt(object, 'status', 'conditions').find(each => each.type === type)
