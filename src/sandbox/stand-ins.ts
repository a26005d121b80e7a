import type { JsonObject } from '../values/json.js'

const SCALE = { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' }

const IRREGULAR_PLURALS: Record<string, string> = {
  DNS: 'dnses',
  Ingress: 'ingresses',
  Proxy: 'proxies',
  SecurityContextConstraints: 'securitycontextconstraints',
}

export const pluralOf = (kind: string): string => IRREGULAR_PLURALS[kind] ?? `${kind.toLowerCase()}s`

/** OpenShift's commonest kinds under their real names. They store anything, and have no controller. */
export const STAND_IN_CRDS: JsonObject[] = [
  standIn('template', 'Template', [], {}),
  standIn('apps', 'DeploymentConfig', ['dc'], { status: {}, scale: SCALE }),
  standIn('build', 'BuildConfig', ['bc'], { status: {} }),
  standIn('image', 'ImageStream', ['is'], { status: {} }),
  standIn('route', 'Route', [], { status: {} }),
  standIn('security', 'SecurityContextConstraints', ['scc'], {}, 'Cluster'),
  standIn('oauth', 'OAuthClient', [], {}, 'Cluster'),
]

export const configCrd = (kind: string): JsonObject => standIn('config', kind, [], { status: {} }, 'Cluster')

function standIn(
  area: string,
  kind: string,
  shortNames: string[],
  subresources: JsonObject,
  scope = 'Namespaced',
): JsonObject {
  const group = `${area}.openshift.io`
  const plural = pluralOf(kind)
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural, shortNames },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources }],
    },
  }
}
