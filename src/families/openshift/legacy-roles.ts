import omit from 'lodash/omit.js'
import { nameOf } from '../../kube/object/resource.js'
import { InputError } from '../../values/input-error.js'
import { dig, listAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { RBAC, groupSubject, identityOf, userSubject } from './subjects.js'

/** A role or binding of authorization.openshift.io, as the RBAC object that OpenShift would store for it. */
export function asRbac(legacy: JsonObject, namespace: string): JsonObject {
  const object = { ...omit(legacy, 'userNames', 'groupNames'), apiVersion: `${RBAC}/v1` }
  if (!isBinding(legacy)) return legacy.rules ? { ...object, rules: rbacRules(objectsAt(legacy, 'rules')) } : object
  return { ...object, roleRef: roleRefOf(legacy, namespace), subjects: subjectsOf(legacy, namespace) }
}

/** For OpenShift's own API. It answers with both spellings and heeds only the names, so an update must set those. */
export function withNamesOnly(legacy: JsonObject, namespace: string): JsonObject {
  const subjects = isBinding(legacy) ? subjectsOf(legacy, namespace).map(subject => identityOf(subject, namespace)) : []
  if (subjects.length === 0) return legacy
  const namesOf = (wanted: string): string[] | undefined => {
    const names = subjects.filter(({ kind }) => kind === wanted).map(({ name }) => name)
    return names.length ? names : undefined
  }
  return { ...omit(legacy, 'subjects'), userNames: namesOf('User'), groupNames: namesOf('Group') }
}

const isBinding = (object: JsonObject): boolean => Boolean(textAt(object, 'kind')?.endsWith('Binding'))

/** A legacy rule may leave out its group, and may hold resources and URLs together. */
export function rbacRules(rules: JsonObject[]): JsonObject[] {
  // RBAC cannot express a restriction. OpenShift drops such a rule too, since without it the rule would grant more.
  const expressible = rules.filter(rule => !rule.attributeRestrictions)
  return expressible.flatMap(given => {
    const rule = omit(given, 'attributeRestrictions')
    if (listAt(rule, 'resources').length === 0) return [rule]
    const { nonResourceURLs, ...rest } = rule
    const onResources = { ...rest, apiGroups: listAt(rule, 'apiGroups').length ? rule.apiGroups : [''] }
    return listAt(nonResourceURLs).length ? [onResources, { verbs: rule.verbs, nonResourceURLs }] : [onResources]
  })
}

/** With no kind, it is the namespace that tells a Role from a ClusterRole. */
function roleRefOf(binding: JsonObject, namespace: string): JsonObject {
  const home = binding.kind === 'RoleBinding' ? textAt(binding, 'roleRef', 'namespace') : undefined
  if (home && home !== namespace) {
    throw new InputError(
      `The RoleBinding ${nameOf(binding)} is in ${namespace}, so it cannot bind a Role of ${home}. Correct roleRef.namespace.`,
    )
  }
  const kind = textAt(binding, 'roleRef', 'kind') || (home ? 'Role' : 'ClusterRole')
  return { apiGroup: RBAC, kind, name: dig(binding, 'roleRef', 'name') }
}

/** As on OpenShift, `subjects` counts only where neither list of names is given. */
function subjectsOf(binding: JsonObject, namespace: string): JsonObject[] {
  const names = (key: string): string[] => listAt(binding, key).filter(name => typeof name === 'string')
  if (binding.userNames || binding.groupNames)
    return [...names('userNames').map(userSubject), ...names('groupNames').map(groupSubject)]
  return objectsAt(binding, 'subjects').map(({ kind, name, namespace: home }) =>
    kind === 'ServiceAccount'
      ? { kind, name, namespace: home || namespace }
      : { apiGroup: RBAC, kind: textAt(kind)?.replace(/^System/, ''), name },
  )
}
