import type { Write } from '../kube/client/store.js'
import type { Attempt } from '../kube/interceptor.js'
import { groupOf, nameOf, namespaceOf, uidOf } from '../kube/object/resource.js'
import { withValue } from '../values/json-edit.js'
import { dig, isObject, objectsAt, textAt, type JsonObject } from '../values/json.js'

const REFERENCES = ['metadata', 'ownerReferences']
const PRIMARY = ['metadata', 'annotations', 'operator-sdk/primary-resource']
const PRIMARY_TYPE = ['metadata', 'annotations', 'operator-sdk/primary-resource-type']

/** An owner as an object's marks name it. A reference does not say whether its owner has a namespace. */
export interface Owner {
  /** `Kind.group` */
  type: string
  namespace: string | undefined
  name: string
}

export const typeOf = (apiVersion: string, kind: string): string =>
  [kind, groupOf(apiVersion)].filter(Boolean).join('.')

export function ownersOf(object: JsonObject): Owner[] {
  const referred = objectsAt(object, ...REFERENCES).map(each => ({
    type: typeOf(textAt(each, 'apiVersion') ?? '', textAt(each, 'kind') ?? ''),
    namespace: namespaceOf(object),
    name: textAt(each, 'name') ?? '',
  }))
  const [type, primary] = [textAt(object, ...PRIMARY_TYPE), textAt(object, ...PRIMARY)]
  if (!type || !primary) return referred
  const [name = '', namespace] = primary.split('/').reverse()
  return [...referred, { type, namespace: namespace || undefined, name }]
}

/**
 * The write with the owner's marks, if it creates an object. A later write that would drop marks which it does not
 * mention keeps them. One that was taken off stays off.
 */
export function withOwner({ target, write, live }: Attempt, owner: JsonObject): Write {
  const { body } = write
  const isWhole =
    write.verb === 'create' || write.verb === 'replace' || (write.verb === 'patch' && write.type === 'apply')
  const isStored = ['get', 'list', 'watch'].every(verb => target.resource.verbs.includes(verb))
  if (!isWhole || !isStored || target.subresource || !isObject(body)) return write
  const isNew = write.verb === 'create' || !live
  // A body with a uid was read from the cluster, so what it lacks was taken off.
  if (write.verb === 'replace' && uidOf(body)) return write
  const [apiVersion, kind, uid] = [textAt(owner, 'apiVersion') ?? '', textAt(owner, 'kind') ?? '', uidOf(owner)]
  const namespace = namespaceOf(owner)

  // Kubernetes would delete an object whose owner is in another namespace.
  if (namespace && namespace !== target.namespace) {
    const primary = `${namespace}/${nameOf(owner)}`
    if (!isNew && textAt(live, ...PRIMARY) !== primary) return write
    return { ...write, body: withValue(withValue(body, PRIMARY, primary), PRIMARY_TYPE, typeOf(apiVersion, kind)) }
  }
  const isOurs = (reference: JsonObject): boolean => reference.uid === uid
  const given = objectsAt(body, ...REFERENCES)
  const isCleared = write.verb === 'replace' && dig(body, ...REFERENCES) !== undefined && given.length === 0
  const kept = isCleared ? undefined : objectsAt(live, ...REFERENCES).find(isOurs)
  const reference = isNew ? { apiVersion, kind, name: nameOf(owner), uid } : kept
  if (!reference || given.some(isOurs)) return write
  return { ...write, body: withValue(body, REFERENCES, [...given, reference]) }
}
