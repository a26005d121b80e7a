import { textAt, type Json, type JsonObject } from '../../values/json.js'
import { isListed, keepTheirItems } from './shared-list.js'

export const RBAC = 'rbac.authorization.k8s.io'

export function userSubject(user: string): JsonObject {
  const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(user) ?? []
  return name ? { kind: 'ServiceAccount', name, namespace } : { apiGroup: RBAC, kind: 'User', name: user }
}

export const groupSubject = (name: string): JsonObject => ({ apiGroup: RBAC, kind: 'Group', name })

/** Whom a subject stands for. A ServiceAccount is a user, and with no namespace it is in the binding's. */
export function identityOf(subject: Json, namespace = ''): { kind: string; name: string } {
  const [kind = '', name = ''] = [textAt(subject, 'kind'), textAt(subject, 'name')]
  if (kind !== 'ServiceAccount') return { kind, name }
  return { kind: 'User', name: `system:serviceaccount:${textAt(subject, 'namespace') || namespace}:${name}` }
}

/** Equal for two spellings of one subject of `binding`. A bare name is its own key. */
export function subjectKey(subject: Json, binding: JsonObject): string {
  if (typeof subject === 'string') return subject
  const { kind, name } = identityOf(subject, textAt(binding, 'metadata', 'namespace'))
  return `${kind} ${name}`
}

/** The server replaces a binding's list whole, which would revoke what others have granted through it. */
export function keepOtherSubjects(manifest: JsonObject, live: JsonObject, last: JsonObject): JsonObject {
  const lists = textAt(live, 'apiVersion')?.startsWith(RBAC) ? ['subjects'] : ['userNames', 'groupNames']
  const keyOf = (subject: Json): string => subjectKey(subject, live)
  return lists.reduce(
    (adopted, list) =>
      keepTheirItems(list, adopted, live, { keyOf, isTheirs: subject => !isListed(last, list, subject, keyOf) }),
    manifest,
  )
}
