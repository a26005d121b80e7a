import { InputError } from '../../values/input-error.js'
import { textAt, type JsonObject } from '../../values/json.js'

/** A kind of object, as one version of the API serves it. */
export interface Resource {
  apiVersion: string
  group: string
  kind: string
  plural: string
  /** Its singular and short names. */
  aliases: string[]
  namespaced: boolean
  verbs: string[]
  subresources: string[]
}

/** One object's address. The name is empty for an object that the server is to name. */
export interface Target {
  resource: Resource
  namespace?: string
  name: string
  subresource?: string
}

export const groupOf = (apiVersion: string): string =>
  apiVersion.includes('/') ? (apiVersion.split('/')[0] ?? '') : ''
export const nameOf = (object: JsonObject | undefined): string => textAt(object, 'metadata', 'name') ?? ''
export const namespaceOf = (object: JsonObject): string | undefined => textAt(object, 'metadata', 'namespace')
export const uidOf = (object: JsonObject | undefined): string | undefined => textAt(object, 'metadata', 'uid')
export const VERSION = ['metadata', 'resourceVersion']
export const versionOf = (object: JsonObject | undefined): string | undefined => textAt(object, ...VERSION)
/** It has been deleted, and is waiting for its finalizers or its grace period. */
export const isTerminating = (object: JsonObject | undefined): boolean =>
  Boolean(textAt(object, 'metadata', 'deletionTimestamp'))
export const isKind = (resource: Resource, group: string, kind: string): boolean =>
  resource.group === group && resource.kind === kind
export const isCrd = (resource: Resource): boolean =>
  isKind(resource, 'apiextensions.k8s.io', 'CustomResourceDefinition')
export const ADMISSION = 'admissionregistration.k8s.io'
/** Whether controllers put it in every namespace, and put it back when it is deleted. */
export const isInEveryNamespace = ({ resource, name }: Target): boolean =>
  (isKind(resource, '', 'ServiceAccount') && name === 'default') ||
  (isKind(resource, '', 'ConfigMap') && name === 'kube-root-ca.crt')
export const createsNamespace = (resource: Resource): boolean =>
  isKind(resource, '', 'Namespace') || resource.group === 'project.openshift.io'

export function targetOf(resource: Resource, object: JsonObject): Target {
  const namespace = resource.namespaced ? namespaceOf(object) || undefined : undefined
  return { resource, namespace, name: nameOf(object) }
}

/** The same for every version of the API that serves the object. */
export const keyOf = ({ resource, namespace = '', name }: Target): string =>
  `${resource.plural}.${resource.group}/${namespace}/${name}`

export const describe = ({ resource, namespace, name }: Target): string =>
  `${resource.kind} ${namespace ? `${namespace}/` : ''}${name}`.trim()

export function apiPath(apiVersion: string): string {
  if (!/^([a-z\d][a-z\d.-]*\/)?[a-z\d]+$/i.test(apiVersion)) {
    throw new InputError(`'${apiVersion}' is not an API version. Write one such as v1 or apps/v1.`)
  }
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`
}

export function collectionPath(resource: Resource, namespace?: string): string {
  const scope = resource.namespaced && namespace ? `/namespaces/${segment(namespace)}` : ''
  return `${apiPath(resource.apiVersion)}${scope}/${resource.plural}`
}

export const objectPath = ({ resource, namespace, name, subresource }: Target): string =>
  `${collectionPath(resource, namespace)}/${segment(name)}${subresource ? `/${subresource}` : ''}`

/** Kubernetes allows none of these in a name, and in a URL each would address something else. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) {
    throw new InputError(`'${name}' cannot be a name: it must not be empty, . or .., nor contain / or %.`)
  }
  return encodeURIComponent(name.toWellFormed())
}
