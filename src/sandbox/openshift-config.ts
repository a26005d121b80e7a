import type { JsonObject } from '../values/json.js'

/** No name under .test ever resolves to someone else's machine. */
const BASE_DOMAIN = 'sandbox.test'
export const APPS_DOMAIN = `apps.${BASE_DOMAIN}`
/** The OpenShift that is built on Kubernetes 1.34. */
const VERSION = '4.21.0'

const NETWORKS = {
  clusterNetwork: [{ cidr: '10.128.0.0/14', hostPrefix: 23 }],
  serviceNetwork: ['10.96.0.0/16'],
  networkType: 'OVNKubernetes',
}

const conditions = (failure: string): JsonObject[] => [
  { type: 'Available', status: 'True' },
  { type: 'Progressing', status: 'False' },
  { type: failure, status: 'False' },
]

export interface ConfigObject {
  kind: string
  name?: string
  spec?: JsonObject
  status?: JsonObject
}

/** The objects of config.openshift.io that roles read, as on a new cluster of one node with no cloud and no proxy. */
export const clusterConfig = (server: string, clusterID: string): ConfigObject[] => [
  { kind: 'APIServer', spec: { audit: { profile: 'Default' } } },
  { kind: 'Authentication', spec: { type: '', serviceAccountIssuer: '' } },
  {
    kind: 'ClusterOperator',
    name: 'kube-apiserver',
    status: { conditions: conditions('Degraded'), versions: [{ name: 'operator', version: VERSION }] },
  },
  {
    kind: 'ClusterVersion',
    name: 'version',
    spec: { clusterID, channel: `stable-${VERSION.replace(/\.\d+$/, '')}` },
    status: {
      desired: { version: VERSION },
      history: [{ state: 'Completed', version: VERSION }],
      conditions: conditions('Failing'),
    },
  },
  { kind: 'Console', status: { consoleURL: `https://console-openshift-console.${APPS_DOMAIN}` } },
  { kind: 'DNS', spec: { baseDomain: BASE_DOMAIN } },
  { kind: 'FeatureGate' },
  { kind: 'Image', status: { internalRegistryHostname: 'image-registry.openshift-image-registry.svc:5000' } },
  {
    kind: 'Infrastructure',
    spec: { platformSpec: { type: 'None' } },
    status: {
      infrastructureName: 'sandbox',
      apiServerURL: server,
      apiServerInternalURI: server,
      platform: 'None',
      platformStatus: { type: 'None' },
      controlPlaneTopology: 'SingleReplica',
      infrastructureTopology: 'SingleReplica',
    },
  },
  { kind: 'Ingress', spec: { domain: APPS_DOMAIN } },
  { kind: 'Network', spec: NETWORKS, status: NETWORKS },
  { kind: 'OAuth' },
  { kind: 'OperatorHub' },
  { kind: 'Proxy', spec: { trustedCA: { name: '' } } },
  { kind: 'Scheduler', spec: { mastersSchedulable: true } },
]
