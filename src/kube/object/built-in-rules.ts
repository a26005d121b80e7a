import { textAt, type JsonObject } from '../../values/json.js'
import type { FieldRule, MergeRules } from './merge/rules.js'
import { groupOf } from './resource.js'

/** Whether Kubernetes or OpenShift defines the group, even if as a CRD. */
export const isPlatformGroup = (group: string): boolean => /^[^.]*$|\.(k8s|openshift)\.io$/.test(group)

/** The object's kind; undefined for a custom resource, whose fields may mean anything. */
export const builtInKindOf = (object: JsonObject): string | undefined =>
  isPlatformGroup(groupOf(textAt(object, 'apiVersion') ?? '')) ? textAt(object, 'kind') : undefined

/** What a merge needs to know about an object's kind. */
export interface Shape {
  kind: string | undefined
  rules: MergeRules
}

/** A field of a built-in kind, such as `Service.spec.ports`, for tables to match. Empty in a custom resource. */
export const fieldName = (kind: string | undefined, path: string[]): string => (kind ? [kind, ...path].join('.') : '')

const by = (name: string): FieldRule => ({ keys: [[name, undefined]] })
const byBoth = (name: string, second: string, fallback?: string): FieldRule => ({
  keys: [
    [name, undefined],
    [second, fallback],
  ],
})

const KEYED_LISTS: [RegExp, FieldRule][] = [
  [/\.spec\.(containers|(init|ephemeral)Containers|volumes|imagePullSecrets|resourceClaims)$/, by('name')],
  [/\.spec\.hostAliases$/, by('ip')],
  [/\.spec\.topologySpreadConstraints$/, byBoth('topologyKey', 'whenUnsatisfiable')],
  [/[cC]ontainers\.env$/, by('name')],
  [/[cC]ontainers\.ports$/, byBoth('containerPort', 'protocol', 'TCP')],
  [/[cC]ontainers\.volumeMounts$/, by('mountPath')],
  [/[cC]ontainers\.volumeDevices$/, by('devicePath')],
  [/^Service\.spec\.ports$/, byBoth('port', 'protocol', 'TCP')],
  [/^ServiceAccount\.secrets$/, by('name')],
  [/WebhookConfiguration\.webhooks(\.matchConditions)?$/, by('name')],
  [/^\w+\.metadata\.ownerReferences$/, by('uid')],
]

/** The lists of built-in kinds in which the server's merge can go wrong. Knowing them saves fetching the schema. */
export function builtInShape(object: JsonObject): Shape {
  const kind = builtInKindOf(object)
  return { kind, rules: path => KEYED_LISTS.find(([field]) => field.test(fieldName(kind, path)))?.[1] }
}
