import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { VM, computeFor } from '../../support/compute/modules.js'

const web = { name: VM.name, zone: VM.zone }
const PATH = 'zones/us-east1-b/instances/web'
const NAT = { name: 'External NAT', type: 'ONE_TO_ONE_NAT' }

async function withInstance(t, args = {}) {
  const tools = await computeFor(t, 'instance')
  matches(t, await tools.call({ ...VM, ...args }), { changed: true, failed: undefined })
  return tools
}

t.test('every argument, from creation to deletion', async t => {
  const { converges, refuses } = await computeFor(t, 'instance')
  const raw_key = 'SGVsbG8gZnJvbSBhIHRlc3Qga2V5IG9mIDMyIGJ5dGU='
  await refuses(web, 'creating it needs: machine_type, disks, network_interfaces')
  await refuses({ ...VM, status: 'SUSPENDED' }, 'does not suspend')
  const { checked, result } = await converges(
    {
      ...VM,
      disks: [
        {
          boot: true,
          auto_delete: true,
          disk_encryption_key: { raw_key },
          initialize_params: { image: 'global/images/a' },
        },
        { mode: 'READ_WRITE', interface: 'NVME', initialize_params: { disk_size_gb: 50, disk_type: 'pd-ssd' } },
      ],
      network_interfaces: [
        { network: 'default', nic_type: 'GVNIC', access_configs: [NAT], alias_ip_ranges: [{ ip_cidr_range: '/24' }] },
      ],
      metadata: { 'startup-script': '#!/bin/sh\n', snake_case: 1, id: true },
      labels: { cost_centre: 7 },
      tags: { items: ['web', 'api'], fingerprint: 'stale' },
      service_accounts: [{ email: 'default', scopes: ['b', 'a'] }],
      guest_accelerators: [{ accelerator_type: 'nvidia-l4', accelerator_count: 1 }],
      scheduling: { preemptible: true, automatic_restart: false },
      shielded_instance_config: { enable_secure_boot: true },
      confidential_instance_config: { enable_confidential_compute: false },
      hostname: 'web.example.com',
      min_cpu_platform: 'Intel Skylake',
      ip_forward: true,
      description: 'Front',
    },
    ['POST'],
  )
  t.strictSame(result.metadata, { 'startup-script': '#!/bin/sh\n', snake_case: '1', id: 'true' })
  t.strictSame([checked.metadata, checked.diff.after.metadata], [result.metadata, result.metadata])
  matches(t, result, { status: 'RUNNING', labels: { cost_centre: '7' }, machineType: /machineTypes\/e2-small$/ })
  matches(t, result.networkInterfaces, [{ networkIP: /^10\./, accessConfigs: [{ natIP: /^203\./ }] }])
  matches(t, checked.networkInterfaces, [{ networkIP: '192.0.2.0', accessConfigs: [{ natIP: '192.0.2.0' }] }])
  lacks(t, JSON.stringify(checked.diff), '192.0.2.0')
  lacks(t, JSON.stringify([checked, result]), raw_key)
  await converges({ ...web, state: 'absent' }, ['DELETE'])
  await converges({ ...VM, status: 'TERMINATED' }, ['POST', 'stop'])
})

t.test('what a running instance takes', async t => {
  const { converges, unchanged, refuses } = await withInstance(t, {
    metadata: { 'ssh-keys': 'me:key', old: 'x' },
    labels: { 'goog-ops-agent': 'v2', old: 'x' },
  })
  await unchanged({
    ...web,
    tags: { items: [] },
    can_ip_forward: false,
    min_cpu_platform: 'Automatic',
    service_accounts: [],
  })
  const { checked, result } = await converges(
    {
      ...VM,
      tags: { items: ['web'] },
      metadata: { a: '' },
      labels: { b: 'c' },
      deletion_protection: true,
      can_ip_forward: true,
    },
    ['setTags', 'setMetadata', 'setLabels', 'setDeletionProtection', 'PUT'],
  )
  t.strictSame(checked.diff, result.diff)
  t.strictSame(result.metadata, { 'ssh-keys': 'me:key', a: '' })
  t.strictSame(result.labels, { 'goog-ops-agent': 'v2', b: 'c' })
  await refuses({ ...web, state: 'absent' }, 'Set deletion_protection: false first')
  await converges(
    { ...web, empty_removes: true, tags: { items: [] }, metadata: {}, labels: {}, deletion_protection: false },
    ['setTags', 'setMetadata', 'setLabels', 'setDeletionProtection'],
  )
})

t.test('it is stopped only when that is asked for', async t => {
  const { compute, converges, refuses } = await withInstance(t)
  await refuses(
    { ...web, machine_type: 'e2-medium', tags: { items: ['a'] }, service_accounts: [{ email: 'default' }] },
    'machine_type, service_accounts can only change while it is stopped, and it is RUNNING',
  )
  const { checked, result } = await converges({ ...web, machine_type: 'e2-medium', allow_stopping_for_update: true }, [
    'stop',
    'setMachineType',
    'start',
  ])
  t.strictSame(checked.diff, result.diff)
  await converges({ ...web, status: 'TERMINATED', scheduling: { automatic_restart: false } }, ['stop', 'setScheduling'])
  const stops = compute.requests.filter(({ path }) => path.endsWith('/stop'))
  t.strictSame(
    stops.map(({ query }) => query.discardLocalSsd),
    ['false', 'true'],
  )
  t.equal(compute.get(PATH).scheduling.onHostMaintenance, 'MIGRATE', 'what was not named stays')
  await converges({ ...web, min_cpu_platform: 'AMD Rome' }, ['setMinCpuPlatform'])
  await converges(
    {
      ...web,
      status: 'RUNNING',
      guest_accelerators: [{ accelerator_type: 'nvidia-l4', accelerator_count: 2 }],
      shielded_instance_config: { enable_vtpm: false },
      service_accounts: [{ email: 'default', scopes: ['a'] }],
    },
    ['setMachineResources', 'updateShieldedInstanceConfig', 'setServiceAccount', 'start'],
  )
  compute.get(PATH).status = 'SUSPENDED'
  await converges({ ...web, status: 'RUNNING' }, ['resume'])
})

t.test('an update that fails after the stop starts it again', async t => {
  const { compute, call } = await withInstance(t)
  compute.fail({ path: /setMachineType$/, operationError: 'QUOTA_EXCEEDED' })
  const result = await call({
    ...web,
    labels: { a: 'b' },
    machine_type: 'n2-standard-96',
    allow_stopping_for_update: true,
  })
  matches(t, result, { failed: true, changed: true, msg: /QUOTA_EXCEEDED/, diff: { after: { labels: { a: 'b' } } } })
  matches(t, compute.get(PATH), { status: 'RUNNING', machineType: /e2-small$/ })
})

t.test('one that is stopping is waited for', async t => {
  const { compute, call } = await withInstance(t)
  compute.get(PATH).status = 'STOPPING'
  compute.fail({ method: 'GET', path: /web$/, skip: 2, before: () => (compute.get(PATH).status = 'TERMINATED') })
  matches(t, await call({ ...web, status: 'RUNNING' }), {
    status: 'RUNNING',
    diff: { before: { status: 'TERMINATED' } },
  })
})

t.test('what cannot change', async t => {
  const { refuses } = await withInstance(t)
  for (const [args, message] of [
    [{ hostname: 'a.example.com' }, 'hostname cannot change'],
    [{ scheduling: { preemptible: true } }, 'scheduling.preemptible cannot change'],
    [{ confidential_instance_config: { enable_confidential_compute: true } }, 'confidential_instance_config cannot'],
    [{ network_interfaces: [{}, {}] }, 'the number of network_interfaces cannot change from 1 to 2'],
    [{ network_interfaces: [{ network: 'other' }] }, 'network_interfaces[0].network cannot change'],
    [{ network_interfaces: [{ network_ip: '10.9.9.9' }] }, 'network_interfaces[0].network_ip cannot change'],
    [{ disks: [{ boot: true, source: 'other' }] }, 'disks[0].source cannot change'],
    [{ disks: [...VM.disks, { initialize_params: { disk_size_gb: 9 } }] }, 'disks[1] is new'],
  ])
    await refuses({ ...web, labels: { first: 'no' }, allow_stopping_for_update: true, ...args }, message)
})

t.test("a disk's image and type are refused where they are known to differ", async t => {
  const { compute, unchanged, refuses } = await withInstance(t)
  const images = 'projects/debian-cloud/global/images'
  const boot = initialize_params => ({ ...web, disks: [{ boot: true, initialize_params }] })
  for (const source_image of [
    `${images}/debian-12-v1`,
    `https://www.googleapis.com/compute/v1/${images}/family/debian-12`,
  ])
    await unchanged(boot({ source_image, disk_type: 'pd-standard' }))
  for (const source_image of [`${images}/debian-12-v2`, `${images}/family/debian-13`, 'global/images/family/debian-12'])
    await refuses(boot({ source_image }), /disks\[0].initialize_params.source_image cannot change from .*debian-12-v1/)
  await refuses(boot({ disk_type: 'pd-ssd' }), 'disk_type cannot change from "pd-standard" to "pd-ssd"')

  compute.fail({ path: /\/images\//, status: 404, times: 2 })
  await unchanged(boot({ source_image: `${images}/family/debian-13` }))
  compute.fail({ path: /\/disks\//, status: 403, reason: 'forbidden', times: 2 })
  await unchanged(boot({ disk_type: 'pd-ssd' }))
})

t.test('disks and addresses', async t => {
  const { compute, call, converges, unchanged } = await withInstance(t)
  const data = compute.seed('zones/us-east1-b/disks', { name: 'data' })
  await converges({ ...web, disks: [{ boot: true, auto_delete: true }, { source: data }] }, [
    'setDiskAutoDelete',
    'attachDisk',
  ])
  await unchanged(VM)
  const resized = await call({ ...web, disks: [{ boot: true, initialize_params: { disk_size_gb: 99 } }] })
  matches(t, resized, { changed: false, warnings: [/has 10 GB, not 99/], disks: { length: 2 } })

  compute.seed('regions/us-east1/addresses', { name: 'free', address: '198.51.100.7' })
  const nic = fields => ({ ...web, empty_removes: true, network_interfaces: [fields] })
  await converges(nic({ access_configs: [NAT] }), ['addAccessConfig'])
  await unchanged(nic({}))
  await unchanged(nic({ access_configs: [{ ...NAT, name: 'external-nat' }] }))
  await converges(nic({ access_configs: [{ ...NAT, set_public_ptr: true }] }), ['updateAccessConfig'])
  await converges(nic({ access_configs: [{ ...NAT, nat_ip: { address: '198.51.100.7' } }] }), [
    'deleteAccessConfig',
    'addAccessConfig',
  ])
  await converges(nic({ access_configs: [], alias_ip_ranges: [{ ip_cidr_range: '/24' }] }), [
    'updateNetworkInterface',
    'deleteAccessConfig',
  ])
  await converges(nic({ alias_ip_ranges: [] }), ['updateNetworkInterface'])
})

t.test('an empty list or mapping removes nothing', async t => {
  const full = {
    tags: { items: ['web'] },
    labels: { a: 'b' },
    metadata: { a: 'b' },
    service_accounts: [{ email: 'default', scopes: ['a'] }],
    guest_accelerators: [{ accelerator_type: 'nvidia-l4', accelerator_count: 1 }],
    network_interfaces: [{ access_configs: [NAT], alias_ip_ranges: [{ ip_cidr_range: '/24' }] }],
  }
  const { call, unchanged } = await withInstance(t, full)
  const empty = { ...web, tags: { items: [] }, labels: {}, metadata: {}, service_accounts: [], guest_accelerators: [] }
  const args = { ...empty, network_interfaces: [{ access_configs: [], alias_ip_ranges: [] }] }
  await unchanged(args)
  await unchanged({ ...web, service_accounts: [{ scopes: [] }] })
  t.equal((await call(args)).warnings.filter(each => each.includes('empty_removes')).length, 7)
})

t.test('a bad nat_ip leaves the instance an address', async t => {
  const { compute, call, refuses } = await withInstance(t, { network_interfaces: [{ access_configs: [NAT] }] })
  const to = nat_ip => ({ ...web, network_interfaces: [{ access_configs: [{ ...NAT, nat_ip }] }] })
  const address = () => compute.get(PATH).networkInterfaces[0].accessConfigs[0].natIP
  const first = address()
  compute.seed('regions/us-east1/addresses', { name: 'taken', address: '198.51.100.8', status: 'IN_USE' })
  await refuses(to('my-address'), 'nat_ip must be an IPv4 address')
  await refuses(to('198.51.100.7'), 'is not reserved')
  await refuses(to('198.51.100.8'), 'is in use')

  compute.fail({ path: /addresses$/, status: 403, reason: 'forbidden', times: 2 })
  compute.fail({ path: /addAccessConfig$/, status: 400, reason: 'invalid' })
  matches(t, await call(to('198.51.100.7')), { failed: true, changed: false })
  t.equal(address(), first, 'a reserved address is taken back')
  compute.fail({ path: /addAccessConfig$/, status: 400, reason: 'invalid', times: 2 })
  matches(t, await call(to('198.51.100.7')), { failed: true, changed: true })
  matches(t, address(), /^203\./, 'an ephemeral one is replaced')
})

t.test('an instance that will not start on its new machine type gets the old one back', async t => {
  const { compute, call } = await withInstance(t)
  compute.fail({ path: /start$/, operationError: 'ZONE_RESOURCE_POOL_EXHAUSTED' })
  const result = await call({ ...web, machine_type: 'n2-standard-96', allow_stopping_for_update: true })
  matches(t, result, { failed: true, msg: /EXHAUSTED/ })
  matches(t, compute.get(PATH), { status: 'RUNNING', machineType: /e2-small$/ })
})
