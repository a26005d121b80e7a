/**
 * The part of Compute v1's schema that the stand-in knows. A field is a string unless it has a type; `[]` marks a list.
 * Fields, types and routes agree with the descriptors in @google-cloud/compute 4.12.0.
 */
export const MESSAGES = {
  Network: `kind id:uint64 name description selfLink creationTimestamp autoCreateSubnetworks:bool mtu:int32
    routingConfig:NetworkRoutingConfig subnetworks[]`,
  NetworkRoutingConfig: 'routingMode',
  Subnetwork: `kind id:uint64 name description selfLink creationTimestamp network region ipCidrRange gatewayAddress
    fingerprint privateIpGoogleAccess:bool privateIpv6GoogleAccess secondaryIpRanges:SubnetworkSecondaryRange[]`,
  SubnetworkSecondaryRange: 'rangeName ipCidrRange',
  SubnetworksExpandIpCidrRangeRequest: 'ipCidrRange',
  SubnetworksSetPrivateIpGoogleAccessRequest: 'privateIpGoogleAccess:bool',
  Firewall: `kind id:uint64 name description selfLink creationTimestamp network priority:int32 direction disabled:bool
    allowed:Allowed[] denied:Denied[] sourceRanges[] sourceTags[] sourceServiceAccounts[] destinationRanges[]
    targetTags[] targetServiceAccounts[] logConfig:FirewallLogConfig`,
  Allowed: 'IPProtocol ports[]',
  Denied: 'IPProtocol ports[]',
  FirewallLogConfig: 'enable:bool metadata',
  Instance: `kind id:uint64 name description selfLink creationTimestamp zone status machineType minCpuPlatform hostname
    fingerprint canIpForward:bool deletionProtection:bool labels:map labelFingerprint metadata:Metadata tags:Tags
    disks:AttachedDisk[] networkInterfaces:NetworkInterface[] serviceAccounts:ServiceAccount[] scheduling:Scheduling
    guestAccelerators:AcceleratorConfig[] shieldedInstanceConfig:ShieldedInstanceConfig
    confidentialInstanceConfig:ConfidentialInstanceConfig`,
  Metadata: 'kind fingerprint items:Items[]',
  Items: 'key value',
  Tags: 'fingerprint items[]',
  AttachedDisk: `kind index:int32 boot:bool autoDelete:bool source deviceName interface mode type diskSizeGb:int64
    diskEncryptionKey:CustomerEncryptionKey initializeParams:AttachedDiskInitializeParams`,
  AttachedDiskInitializeParams: `diskName diskSizeGb:int64 diskType sourceImage labels:map resourceManagerTags:map
    sourceImageEncryptionKey:CustomerEncryptionKey`,
  CustomerEncryptionKey: 'rawKey rsaEncryptedKey sha256',
  NetworkInterface: `kind name network subnetwork networkIP nicType fingerprint accessConfigs:AccessConfig[]
    aliasIpRanges:AliasIpRange[]`,
  AccessConfig: 'kind name type natIP networkTier setPublicPtr:bool publicPtrDomainName',
  AliasIpRange: 'ipCidrRange subnetworkRangeName',
  ServiceAccount: 'email scopes[]',
  Scheduling: 'automaticRestart:bool onHostMaintenance preemptible:bool',
  AcceleratorConfig: 'acceleratorType acceleratorCount:int32',
  ShieldedInstanceConfig: 'enableSecureBoot:bool enableVtpm:bool enableIntegrityMonitoring:bool',
  ConfidentialInstanceConfig: 'enableConfidentialCompute:bool',
  InstancesSetLabelsRequest: 'labels:map labelFingerprint',
  InstancesSetMachineTypeRequest: 'machineType',
  InstancesSetMinCpuPlatformRequest: 'minCpuPlatform',
  InstancesSetMachineResourcesRequest: 'guestAccelerators:AcceleratorConfig[]',
  InstancesSetServiceAccountRequest: 'email scopes[]',
  Disk: 'kind id:uint64 name selfLink creationTimestamp zone sizeGb:int64 type sourceImage',
}

/** For each collection, `METHOD verb` to its body's type (or none) and its parameters besides requestId. */
export const ROUTES = {
  networks: { insert: ['Network'], PATCH: ['Network'], DELETE: [], 'POST switchToCustomMode': [] },
  subnetworks: {
    insert: ['Subnetwork'],
    PATCH: ['Subnetwork'],
    DELETE: [],
    'POST expandIpCidrRange': ['SubnetworksExpandIpCidrRangeRequest'],
    'POST setPrivateIpGoogleAccess': ['SubnetworksSetPrivateIpGoogleAccessRequest'],
  },
  firewalls: { insert: ['Firewall'], PATCH: ['Firewall'], DELETE: [] },
  disks: { insert: ['Disk'], DELETE: [] },
  instances: {
    insert: ['Instance'],
    PUT: ['Instance', 'mostDisruptiveAllowedAction'],
    DELETE: [],
    'POST start': [],
    'POST resume': [],
    'POST stop': [undefined, 'discardLocalSsd'],
    'POST setTags': ['Tags'],
    'POST setMetadata': ['Metadata'],
    'POST setLabels': ['InstancesSetLabelsRequest'],
    'POST setDeletionProtection': [undefined, 'deletionProtection'],
    'POST setMachineType': ['InstancesSetMachineTypeRequest'],
    'POST setMinCpuPlatform': ['InstancesSetMinCpuPlatformRequest'],
    'POST setMachineResources': ['InstancesSetMachineResourcesRequest'],
    'POST setServiceAccount': ['InstancesSetServiceAccountRequest'],
    'POST setScheduling': ['Scheduling'],
    'PATCH updateShieldedInstanceConfig': ['ShieldedInstanceConfig'],
    'POST attachDisk': ['AttachedDisk'],
    'POST setDiskAutoDelete': [undefined, 'deviceName', 'autoDelete'],
    'POST addAccessConfig': ['AccessConfig', 'networkInterface'],
    'POST updateAccessConfig': ['AccessConfig', 'networkInterface'],
    'POST deleteAccessConfig': [undefined, 'networkInterface', 'accessConfig'],
    'PATCH updateNetworkInterface': ['NetworkInterface', 'networkInterface'],
  },
}

/** An HTTP error; or, with an upper-case reason, one that shows only inside the Operation. */
export class Refusal extends Error {
  constructor(status, reason, message) {
    super(message)
    Object.assign(this, { status, reason })
  }
}

export const invalid = message => new Refusal(400, 'invalid', message)

export const fieldsOf = message =>
  MESSAGES[message].split(/\s+/).map(entry => {
    const [, name, type = 'string', list] = /^(\w+)(?::(\w+))?(\[\])?$/.exec(entry)
    return { name, type, isList: Boolean(list) }
  })

const isMapping = value => typeof value === 'object' && value !== null && !Array.isArray(value)
const isLong = value => typeof value === 'string' && /^\d+$/.test(value)
const SCALARS = {
  string: value => typeof value === 'string',
  bool: value => typeof value === 'boolean',
  int32: Number.isInteger,
  int64: isLong,
  uint64: isLong,
  map: value => isMapping(value) && Object.values(value).every(SCALARS.string),
}

export function validate(value, type, path = 'resource') {
  if (!(SCALARS[type] ?? isMapping)(value)) throw invalid(`Invalid value at '${path}' (${type})`)
  if (SCALARS[type]) return
  for (const [key, item] of Object.entries(value)) {
    const field = fieldsOf(type).find(({ name }) => name === key)
    if (!field) throw invalid(`Unknown name "${key}" at '${path}'`)
    if (field.isList !== Array.isArray(item)) throw invalid(`Invalid value at '${path}.${key}'`)
    for (const each of field.isList ? item : [item]) validate(each, field.type, `${path}.${key}`)
  }
}
