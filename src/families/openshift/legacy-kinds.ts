import { textAt, type JsonObject } from '../../values/json.js'

/** Before OpenShift 3.6 these kinds had no group. Each group here ends in `.openshift.io`. */
const KINDS_BY_GROUP = {
  apps: 'DeploymentConfig DeploymentConfigRollback DeploymentLog DeploymentRequest',
  authorization:
    'Role RoleBinding ClusterRole ClusterRoleBinding RoleBindingRestriction SubjectRulesReview SelfSubjectRulesReview ' +
    'ResourceAccessReview LocalResourceAccessReview SubjectAccessReview LocalSubjectAccessReview',
  build: 'Build BuildConfig BuildLog BuildRequest BinaryBuildRequestOptions',
  image: 'Image ImageSignature ImageStream ImageStreamImage ImageStreamImport ImageStreamMapping ImageStreamTag',
  network: 'ClusterNetwork EgressNetworkPolicy HostSubnet NetNamespace',
  oauth: 'OAuthAccessToken OAuthAuthorizeToken OAuthClient OAuthClientAuthorization',
  project: 'Project ProjectRequest',
  quota: 'AppliedClusterResourceQuota ClusterResourceQuota',
  route: 'Route',
  security:
    'SecurityContextConstraints PodSecurityPolicyReview PodSecurityPolicySelfSubjectReview PodSecurityPolicySubjectReview',
  template: 'Template',
  user: 'Group Identity User UserIdentityMapping',
}

const GROUP_OF_KIND = new Map(
  Object.entries(KINDS_BY_GROUP).flatMap(([group, kinds]) =>
    kinds.split(' ').map(kind => [kind, `${group}.openshift.io`]),
  ),
)

/** Gives a group to an OpenShift object that has none, and keeps its version. */
export function withModernGroup(object: JsonObject): JsonObject {
  const apiVersion = textAt(object, 'apiVersion') ?? ''
  const group = GROUP_OF_KIND.get(textAt(object, 'kind')?.replace(/List$/, '') ?? '')
  return group && !apiVersion.includes('/') ? { ...object, apiVersion: `${group}/${apiVersion}` } : object
}
