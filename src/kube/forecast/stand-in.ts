// An object of a would-be namespace is dry-run in one that exists.
import { withValue } from '../../values/json-edit.js'
import { dig, textAt, type JsonObject } from '../../values/json.js'
import type { Target } from '../object/resource.js'

export const STAND_IN_NAMESPACE = 'default'
export const NAMESPACE = ['metadata', 'namespace']
const HOST = ['spec', 'host']

/** The answer to `body`, as the target's own namespace would give it. OpenShift puts that into a Route's host. */
export function outOfStandIn(answer: JsonObject, body: JsonObject, { resource, namespace }: Target): JsonObject {
  const moved = withValue(answer, NAMESPACE, namespace)
  const host = resource.kind === 'Route' && !dig(body, ...HOST) && textAt(answer, ...HOST)
  return host ? withValue(moved, HOST, host.replace(`-${STAND_IN_NAMESPACE}.`, `-${namespace}.`)) : moved
}
