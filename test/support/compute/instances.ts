import { addressIn } from './networks.js'
import { Refusal, invalid } from './schema.js'
import { LINK_ROOT, fingerprintOf, requireFields, requireFingerprint } from './store.js'

const DEFAULT_ACCOUNT = '123456789012-compute@developer.gserviceaccount.com'

const accountOf = account => ({ ...account, email: account.email === 'default' ? DEFAULT_ACCOUNT : account.email })
const accessOf = (config, store) => ({ natIP: `203.0.113.${store.next() % 256}`, networkTier: 'PREMIUM', ...config })
const aliasOf = (range, store) => ({
  ...range,
  ipCidrRange: range.ipCidrRange.replace(/^\//, `10.200.${store.next() % 256}.0/`),
})

function diskOf({ initializeParams, diskEncryptionKey, ...disk }, index, name, { store, where }) {
  if (!disk.source === !initializeParams) throw invalid('A disk needs exactly one of source and initializeParams.')
  const diskName = initializeParams?.diskName ?? (index ? `${name}-${index}` : name)
  if (initializeParams?.diskType) store.link(initializeParams.diskType, where)
  return {
    kind: 'compute#attachedDisk',
    type: 'PERSISTENT',
    mode: 'READ_WRITE',
    interface: 'SCSI',
    boot: false,
    autoDelete: false,
    deviceName: `persistent-disk-${index}`,
    ...disk,
    index,
    source: disk.source
      ? store.follow(disk.source, where).selfLink
      : store.link(`${where.scope}/disks/${diskName}`, where),
    diskSizeGb: initializeParams?.diskSizeGb ?? '10',
    diskEncryptionKey: diskEncryptionKey && { sha256: fingerprintOf(diskEncryptionKey) },
  }
}

function interfaceOf(nic, index, { store, where }) {
  const subnetwork = nic.subnetwork && store.follow(nic.subnetwork, where)
  const network = store.follow(nic.network ?? subnetwork?.network ?? 'global/networks/default', where)
  if (subnetwork && subnetwork.network !== network.selfLink) throw invalid('The subnetwork is of another network.')
  if (subnetwork && !where.scope.startsWith(`zones/${subnetwork.region.split('/').pop()}-`))
    throw invalid('The subnetwork is in another region.')
  if (!subnetwork && !network.autoCreateSubnetworks) throw invalid('A custom mode network needs a subnetwork.')
  return {
    name: `nic${index}`,
    networkIP: addressIn(subnetwork?.ipCidrRange ?? '10.128.0.0/20', store.next()),
    ...nic,
    network: network.selfLink,
    subnetwork: subnetwork?.selfLink,
    accessConfigs: nic.accessConfigs?.map(config => accessOf(config, store)),
    aliasIpRanges: nic.aliasIpRanges?.map(range => aliasOf(range, store)),
  }
}

function named(items, field, name) {
  const found = items?.find(item => item[field] === name)
  if (!found) throw invalid(`Nothing has the ${field} '${name}'.`)
  return found
}

const nicOf = (instance, query) => named(instance.networkInterfaces, 'name', query.networkInterface)

const whileStopped = change => (instance, body, context) => {
  if (instance.status !== 'TERMINATED') throw new Refusal(400, 'resourceIsNotStopped', 'The instance must be stopped.')
  Object.assign(instance, change(body, context))
}

const replacing = field => (instance, body) => {
  requireFingerprint(body.fingerprint, instance[field].fingerprint)
  instance[field] = body
}

export const disks = { insert: body => ({ sizeGb: '10', ...body }) }

/** Every image exists. A family's newest is FAMILY-v1, and only an image named so is in one. */
export const imageAt = path => ({ selfLink: LINK_ROOT + path, family: /([^/]+)-v\d+$/.exec(path)?.[1] })

export const disksMadeFor = (body, instance, { store, where }) =>
  body.disks.flatMap(({ initializeParams: params }, index) => {
    if (!params) return []
    const image = params.sourceImage?.replace(/family\/(.*)/, '$1-v1')
    return {
      selfLink: instance.disks[index].source,
      type: store.link(params.diskType ?? `${where.scope}/diskTypes/pd-standard`, where),
      sourceImage: image && store.link(image, where),
    }
  })

export const instances = {
  insert(body, context) {
    const { store, where } = context
    requireFields(body, 'machineType', 'disks', 'networkInterfaces')
    return {
      canIpForward: false,
      deletionProtection: false,
      metadata: {},
      tags: {},
      ...body,
      status: 'RUNNING',
      zone: `${LINK_ROOT}projects/${where.project}/${where.scope}`,
      machineType: store.link(body.machineType, where),
      disks: body.disks.map((disk, index) => diskOf(disk, index, body.name, context)),
      networkInterfaces: body.networkInterfaces.map((nic, index) => interfaceOf(nic, index, context)),
      serviceAccounts: body.serviceAccounts?.map(accountOf),
      scheduling: { automaticRestart: true, onHostMaintenance: 'MIGRATE', preemptible: false, ...body.scheduling },
      shieldedInstanceConfig: {
        enableSecureBoot: false,
        enableVtpm: true,
        enableIntegrityMonitoring: true,
        ...body.shieldedInstanceConfig,
      },
    }
  },
  PUT(instance, { description, canIpForward, ...rest }) {
    requireFingerprint(rest.fingerprint, instance.fingerprint)
    for (const field of ['machineType', 'disks', 'networkInterfaces', 'metadata', 'tags', 'labels'])
      if (fingerprintOf(rest[field]) !== fingerprintOf(instance[field])) throw invalid(`'${field}' would change too.`)
    Object.assign(instance, { description, canIpForward })
  },
  start(instance) {
    if (instance.status === 'SUSPENDED') throw invalid('A suspended instance is resumed, not started.')
    instance.status = 'RUNNING'
  },
  resume: instance => void (instance.status = 'RUNNING'),
  stop: instance => void (instance.status = 'TERMINATED'),
  setTags: replacing('tags'),
  setMetadata: replacing('metadata'),
  setLabels(instance, { labels, labelFingerprint }) {
    requireFingerprint(labelFingerprint, instance.labelFingerprint)
    instance.labels = labels
  },
  setDeletionProtection: (instance, _, { query }) =>
    void (instance.deletionProtection = query.deletionProtection !== 'false'),
  setMachineType: whileStopped((body, { store, where }) => ({ machineType: store.link(body.machineType, where) })),
  setMinCpuPlatform: whileStopped(body => body),
  setMachineResources: whileStopped(body => body),
  setServiceAccount: whileStopped(body => ({ serviceAccounts: body.email ? [accountOf(body)] : [] })),
  setScheduling: whileStopped(scheduling => ({ scheduling })),
  updateShieldedInstanceConfig: whileStopped(shieldedInstanceConfig => ({ shieldedInstanceConfig })),
  attachDisk: (instance, body, context) =>
    instance.disks.push(diskOf(body, instance.disks.length, instance.name, context)),
  setDiskAutoDelete(instance, _, { query }) {
    named(instance.disks, 'deviceName', query.deviceName).autoDelete = query.autoDelete === 'true'
  },
  addAccessConfig(instance, body, { query, store }) {
    if (nicOf(instance, query).accessConfigs) throw invalid('At most one access config is supported.')
    nicOf(instance, query).accessConfigs = [accessOf(body, store)]
  },
  updateAccessConfig: (instance, body, { query }) =>
    Object.assign(named(nicOf(instance, query).accessConfigs, 'name', body.name), body),
  deleteAccessConfig(instance, _, { query }) {
    named(nicOf(instance, query).accessConfigs, 'name', query.accessConfig)
    nicOf(instance, query).accessConfigs = []
  },
  updateNetworkInterface(instance, { fingerprint, aliasIpRanges }, { query, store }) {
    requireFingerprint(fingerprint, nicOf(instance, query).fingerprint)
    nicOf(instance, query).aliasIpRanges = aliasIpRanges.map(range => aliasOf(range, store))
  },
  finish(instance) {
    const stamp = part => void (part.fingerprint = fingerprintOf({ ...part, fingerprint: undefined }))
    const badTag = instance.tags.items?.find(tag => !/^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/.test(tag))
    if (badTag !== undefined) throw invalid(`Invalid value for field 'resource.tags.items': '${badTag}'.`)
    instance.tags.items?.sort((a, b) => a.localeCompare(b))
    instance.metadata.kind = 'compute#metadata'
    if (Object.keys(instance.labels ?? {}).length === 0) delete instance.labels
    instance.labelFingerprint = fingerprintOf(instance.labels)
    for (const part of [instance.tags, instance.metadata, ...instance.networkInterfaces, instance]) stamp(part)
  },
}
