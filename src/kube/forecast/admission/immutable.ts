import { isDeepStrictEqual } from 'node:util'
import { dig, objectsAt, type Json, type JsonObject } from '../../../values/json.js'
import type { Resource } from '../../object/resource.js'

const CONTAINER = ['name', 'command', 'args', 'env']
const SELECTOR = ['spec.selector']

/** Fields that no version of Kubernetes lets change once they are set. `*` is each item of a list. */
const IMMUTABLE: Record<string, string[] | undefined> = {
  '/Secret': ['type'],
  '/Service': ['spec.clusterIP'],
  '/Pod': ['spec.restartPolicy', 'spec.serviceAccountName', ...CONTAINER.map(key => `spec.containers.*.${key}`)],
  '/PersistentVolumeClaim': ['spec.accessModes', 'spec.storageClassName', 'spec.volumeMode', 'spec.volumeName'],
  'apps/Deployment': SELECTOR,
  'apps/ReplicaSet': SELECTOR,
  'apps/DaemonSet': SELECTOR,
  'apps/StatefulSet': [...SELECTOR, 'spec.serviceName', 'spec.podManagementPolicy', 'spec.volumeClaimTemplates'],
  'batch/Job': [
    'spec.completionMode',
    'spec.template.spec.restartPolicy',
    ...[...CONTAINER, 'image'].map(key => `spec.template.spec.containers.*.${key}`),
  ],
  'rbac.authorization.k8s.io/RoleBinding': ['roleRef'],
  'rbac.authorization.k8s.io/ClusterRoleBinding': ['roleRef'],
  'storage.k8s.io/StorageClass': ['provisioner', 'parameters', 'reclaimPolicy', 'volumeBindingMode'],
  'scheduling.k8s.io/PriorityClass': ['value', 'preemptionPolicy'],
  'networking.k8s.io/IngressClass': ['spec.controller'],
  'node.k8s.io/RuntimeClass': ['handler'],
  'discovery.k8s.io/EndpointSlice': ['addressType'],
  'apiextensions.k8s.io/CustomResourceDefinition': ['spec.scope'],
}

/** The server's errors for an update that has no dry run. Both sides must have their defaults. */
export function immutableFaults({ group, kind }: Resource, before: JsonObject, after: JsonObject): string[] {
  const isImmutable = group === '' && before.immutable === true
  const frozen = (isImmutable ? ['immutable', 'data', 'binaryData'] : []).filter(
    key => !isDeepStrictEqual(before[key] ?? {}, after[key] ?? {}),
  )
  const changed = (IMMUTABLE[`${group}/${kind}`] ?? []).filter(field => {
    const [was, is] = [before, after].map(object => valueAt(object, field))
    return Boolean(was && is) && !isDeepStrictEqual(was, is)
  })
  return [
    ...frozen.map(key => `${key}: Forbidden: field is immutable when \`immutable\` is set`),
    ...changed.map(field => `${field.replace('.*', '[*]')}: Invalid value: field is immutable`),
  ]
}

function valueAt(object: JsonObject, field: string): Json | undefined {
  const [path = '', key] = field.split('.*.')
  const value = dig(object, ...path.split('.'))
  return key ? objectsAt(value).map(item => item[key] ?? null) : value
}
