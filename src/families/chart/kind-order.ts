import sortBy from 'lodash/sortBy.js'
import { groupOf } from '../../kube/object/resource.js'
import { apiVersionOf, kindOf, type Document } from './documents.js'

/** Helm 4's order. */
const INSTALL = `PriorityClass Namespace NetworkPolicy ResourceQuota LimitRange PodSecurityPolicy PodDisruptionBudget
  ServiceAccount Secret ConfigMap StorageClass PersistentVolume PersistentVolumeClaim CustomResourceDefinition
  ClusterRole ClusterRoleBinding Role RoleBinding Service DaemonSet Pod ReplicationController ReplicaSet Deployment
  HorizontalPodAutoscaler StatefulSet Job CronJob IngressClass Ingress APIService MutatingWebhookConfiguration
  ValidatingWebhookConfiguration`.split(/\s+/)

/** A Service goes before its workloads, so that traffic stops first. */
const UNINSTALL = INSTALL.toReversed().flatMap(kind =>
  kind === 'Service' ? [] : kind === 'CronJob' ? ['Service', kind] : [kind],
)

const BUILT_IN_GROUP = /^[^.]*$|\.k8s\.io$/

/** A kind that an operator may have to clean up after, through a finalizer. */
export const isCustom = (document: Document): boolean =>
  !INSTALL.includes(kindOf(document)) || !BUILT_IN_GROUP.test(groupOf(apiVersionOf(document)))

/** Stable. Unlisted kinds come last, by name. */
export const inInstallOrder = <Each extends Document>(documents: Each[]): Each[] =>
  sortBy(documents, [each => [...INSTALL, kindOf(each)].indexOf(kindOf(each)), kindOf])

/** Unlike Helm's, it starts with the custom resources, while their operator still runs. */
export const inUninstallOrder = <Each extends Document>(documents: Each[]): Each[] =>
  sortBy(documents, [each => (isCustom(each) ? -1 : UNINSTALL.indexOf(kindOf(each))), kindOf])
