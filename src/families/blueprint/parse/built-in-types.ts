import mapValues from 'lodash/mapValues.js'
import { fromJson, type JsonObject } from '../../../values/json.js'
import { YamlNode } from './yaml-node.js'

const LIFECYCLE = 'cloudify.interfaces.lifecycle'
export const COMPUTE = 'cloudify.nodes.Compute'
export const CONTAINED_IN = 'cloudify.relationships.contained_in'
export const MASTER = 'cloudify.nodes.kubernetes.Master'
export const RESOURCES = 'cloudify.nodes.kubernetes.resources'
export const IN_SECURITY_GROUP = 'cloudify.relationships.gcp.instance_connected_to_security_group'

/** The implementations that stand for a type's module, where the plugin has Python code. */
export const WRITE = '(write)'
export const REMOVE = '(remove)'

const ROOT = 'cloudify.nodes.Root'
const DEPENDS_ON = 'cloudify.relationships.depends_on'
const CONNECTED_TO = 'cloudify.relationships.connected_to'

const type = (parent: string | undefined, defaults: JsonObject = {}, writesAt?: string): JsonObject => ({
  derived_from: parent,
  properties: mapValues(defaults, value => ({ default: value, type: typeof value === 'boolean' ? 'boolean' : null })),
  interfaces: writesAt && { [LIFECYCLE]: { [writesAt]: WRITE, delete: REMOVE } },
})

const words = (text: string): string[] => text.split(/\s+/)
const each = (names: string, prefix: string, definition: JsonObject): JsonObject =>
  Object.fromEntries(words(names).map(name => [`${prefix}.${name}`, definition]))

const BASE = {
  [ROOT]: type(undefined),
  [COMPUTE]: type(ROOT, { ip: '', os_family: 'linux', agent_config: {}, install_agent: '', cloudify_agent: {} }),
  'cloudify.nodes.Container': type(COMPUTE),
  ...each(
    `Tier Volume ObjectStorage Network Subnet Port Router LoadBalancer VirtualIP SecurityGroup SoftwareComponent
    Database ApplicationModule`,
    'cloudify.nodes',
    type(ROOT),
  ),
  ...each('DBMS ApplicationServer MessageBusServer', 'cloudify.nodes', type('cloudify.nodes.SoftwareComponent')),
  'cloudify.nodes.WebServer': type('cloudify.nodes.SoftwareComponent', { port: 80 }),
}

const GCP = { use_external_resource: false, resource_id: '', name: '', gcp_config: {}, client_config: {} }
const INSTANCE = {
  image_id: '',
  instance_type: 'n1-standard-1',
  zone: '',
  tags: [],
  scopes: [],
  startup_script: '',
  external_ip: false,
  use_public_ip: false,
  can_ip_forward: false,
  block_project_ssh_keys: false,
}
const FIREWALL = { allowed: {}, sources: [], target_tags: [] }
const EXTENSIBLE = { ...GCP, additional_settings: {} }

const RESOURCE = {
  client_config: {},
  options: {},
  use_external_resource: false,
  create_if_missing: false,
  use_if_exists: true,
  allow_node_redefinition: true,
  validate_resource_status: false,
}

/** The kinds that have a node type of their own, by the API version that a definition may leave out. */
export const KINDS: Record<string, string[]> = {
  v1: words(`ConfigMap Namespace Node PersistentVolume PersistentVolumeClaim Pod ReplicationController Secret Service
    ServiceAccount`),
  'apps/v1': words('DaemonSet Deployment ReplicaSet StatefulSet'),
  'rbac.authorization.k8s.io/v1': words('ClusterRole ClusterRoleBinding Role RoleBinding'),
  'networking.k8s.io/v1': words('Ingress NetworkPolicy'),
  'storage.k8s.io/v1': ['StorageClass'],
  'apiextensions.k8s.io/v1': ['CustomResourceDefinition'],
  'policy/v1beta1': ['PodSecurityPolicy'],
}

const PLUGIN_TYPES = {
  'cloudify.nodes.gcp.Network': type('cloudify.nodes.Network', { ...EXTENSIBLE, auto_subnets: true }, 'create'),
  'cloudify.nodes.gcp.SubNetwork': type('cloudify.nodes.Subnet', { ...GCP, region: '', subnet: '' }, 'create'),
  'cloudify.nodes.gcp.FirewallRule': type(ROOT, { ...EXTENSIBLE, ...FIREWALL }, 'create'),
  // The plugin leaves `create` free, for a script that prepares the machine's keys.
  'cloudify.nodes.gcp.Instance': type(COMPUTE, { ...EXTENSIBLE, ...INSTANCE }, 'configure'),

  [MASTER]: type(ROOT, { configuration: {}, authentication: {} }),
  [`${RESOURCES}.ResourceBase`]: type(ROOT, RESOURCE, 'create'),
  [`${RESOURCES}.BlueprintDefinedResource`]: type(`${RESOURCES}.ResourceBase`, { definition: {} }),
  [`${RESOURCES}.FileDefinedResource`]: type(`${RESOURCES}.ResourceBase`, { file: {} }),
  [`${RESOURCES}.MultipleFileDefinedResources`]: type(`${RESOURCES}.ResourceBase`, { files: [] }),
  ...each(Object.values(KINDS).flat().join(' '), RESOURCES, type(`${RESOURCES}.BlueprintDefinedResource`)),
  ...each(
    'CustomBlueprintDefinedResource CustomObject',
    RESOURCES,
    type(`${RESOURCES}.BlueprintDefinedResource`, { api_mapping: {} }),
  ),
}

const PLUGIN_RELATIONSHIPS = {
  [IN_SECURITY_GROUP]: type(CONNECTED_TO),
  ...each('contained_in_network instance_contained_in_network', 'cloudify.relationships.gcp', type(CONTAINED_IN)),
  'cloudify.relationships.kubernetes.managed_by_master': type(CONNECTED_TO),
}

/** Plugins once put their own name first: cloudify.gcp.nodes.Network for cloudify.nodes.gcp.Network. */
const withOlderNames = (types: JsonObject): JsonObject => ({
  ...types,
  ...Object.fromEntries(
    Object.keys(types).map(name => [
      name.replace(/\.(\w+)\.(\w+)\./, name.startsWith(RESOURCES) ? '.$2.' : '.$2.$1.'),
      type(name),
    ]),
  ),
})

export const BUILT_IN = new YamlNode(
  fromJson({
    node_types: { ...BASE, ...withOlderNames(PLUGIN_TYPES) },
    relationships: {
      [DEPENDS_ON]: type(undefined, { connection_type: 'all_to_all' }),
      [CONNECTED_TO]: type(DEPENDS_ON),
      [CONTAINED_IN]: type(DEPENDS_ON),
      ...withOlderNames(PLUGIN_RELATIONSHIPS),
    },
  }),
  'The built-in types',
)
