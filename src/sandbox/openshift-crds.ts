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
export const OPENSHIFT_CRDS: JsonObject[] = [
  openShiftCrd('template', 'Template', [], {}),
  openShiftCrd('apps', 'DeploymentConfig', ['dc'], { status: {}, scale: SCALE }),
  openShiftCrd('build', 'BuildConfig', ['bc'], { status: {} }),
  openShiftCrd('image', 'ImageStream', ['is'], { status: {} }),
  openShiftCrd('route', 'Route', [], { status: {} }),
  openShiftCrd('security', 'SecurityContextConstraints', ['scc'], {}, 'Cluster'),
  openShiftCrd('oauth', 'OAuthClient', [], {}, 'Cluster'),
]

export const configCrd = (kind: string): JsonObject => openShiftCrd('config', kind, [], { status: {} }, 'Cluster')

function openShiftCrd(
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
