import fc from 'fast-check'
import t from 'tap'
import { contains } from '../../../src/gcp/kinds/subnetwork.js'
import { matches } from '../../support/assertions.js'
import { computeFor } from '../../support/compute/modules.js'

t.test('a network', async t => {
  const { compute, converges, unchanged, refuses } = await computeFor(t, 'network')
  const shop = { name: 'shop', description: 'Ours', auto_create_subnetworks: true }
  const { result } = await converges(shop, ['POST'])
  matches(t, result, { kind: 'compute#network', id: /^\d{19}$/, autoCreateSubnetworks: true })
  await unchanged({ name: 'shop', mtu: 1460, routing_config: { routing_mode: 'REGIONAL' } })
  await refuses(
    { ...shop, description: 'Mine', mtu: 1500, routing_config: { routing_mode: 'GLOBAL' } },
    'description cannot change from "Ours" to "Mine"; mtu cannot change from 1460 to 1500. Nothing was changed.',
  )
  const update = await converges(
    { name: 'shop', auto_create_subnetworks: false, routing_config: { routing_mode: 'GLOBAL' } },
    ['PATCH', 'switchToCustomMode'],
  )
  t.strictSame(update.checked.diff, update.result.diff)
  await refuses(shop, 'auto_create_subnetworks cannot change')
  await refuses({ name: 'Shop/../default', state: 'absent' }, 'is not a valid name')
  await converges({ name: 'shop', state: 'absent' }, ['DELETE'])
  t.equal(compute.get('global/networks/shop'), undefined)
})

t.test('a network in use stays, though its Operation is DONE', async t => {
  const { compute, call } = await computeFor(t, 'network')
  compute.seed('global/firewalls', { name: 'ssh', allowed: [{ IPProtocol: 'tcp' }] })
  matches(t, await call({ name: 'default', state: 'absent' }), {
    failed: true,
    changed: false,
    msg: /^Cannot delete network default: .*firewalls\/ssh' \(RESOURCE_IN_USE_BY_ANOTHER_RESOURCE\)/,
  })
})

t.test('a subnetwork', async t => {
  const { compute, call, converges, unchanged, refuses } = await computeFor(t, 'subnetwork')
  const east = { name: 'east', region: 'us-east1' }
  const pods = { range_name: 'pods', ip_cidr_range: '10.4.0.0/16' }
  await refuses(east, 'creating it needs: network, ip_cidr_range')
  await refuses({ ...east, network: { changed: false } }, 'A value with no selfLink')
  await refuses({ ...east, ip_cidr_range: '10.0.0/24' }, 'is not an IPv4 range')
  matches(t, await call({ ...east, network: 'later', ip_cidr_range: '10.0.1.0/24' }, { check: true }), {
    changed: true,
    forecast: 'unknown',
    warnings: [/network later does not exist yet/],
  })
  const { result } = await converges(
    { ...east, network: 'default', ip_cidr_range: '10.0.1.0/24', secondary_ip_ranges: [pods] },
    ['POST'],
  )
  t.equal(result.gatewayAddress, '10.0.1.1')
  for (const network of [
    compute.get('global/networks/default'),
    { selfLink: 'global/networks/default' },
    'projects/123456/global/networks/default',
    'https://compute.googleapis.com/compute/v1/projects/demo-project/global/networks/default',
  ])
    await unchanged({ ...east, network, private_ip_google_access: false })

  await refuses({ ...east, network: 'projects/other/global/networks/default' }, 'network cannot change')
  for (const ip_cidr_range of ['10.0.1.0/25', '10.8.0.0/16']) await refuses({ ...east, ip_cidr_range }, 'can only grow')
  await refuses({ ...east, secondary_ip_ranges: [{ ...pods, ip_cidr_range: '10.5.0.0/16' }] }, 'secondary range pods')
  const update = await converges(
    {
      ...east,
      ip_cidr_range: '10.0.0.0/20',
      secondary_ip_ranges: [{ ...pods, range_name: 'services' }],
      private_ip_google_access: true,
      private_ipv6_google_access: 'ENABLE_OUTBOUND_VM_ACCESS_TO_GOOGLE',
    },
    ['PATCH', 'PATCH', 'expandIpCidrRange', 'setPrivateIpGoogleAccess', 'PATCH'],
  )
  t.strictSame(update.checked.diff, update.result.diff)
  compute.fail({ method: 'PATCH', skip: 1, status: 400, reason: 'invalid' })
  matches(t, await call({ ...east, secondary_ip_ranges: [pods] }), { failed: true, changed: false })
  await unchanged({ ...east, secondary_ip_ranges: [{ ...pods, range_name: 'services' }] })
  await unchanged({ ...east, secondary_ip_ranges: [] })
  await converges({ ...east, secondary_ip_ranges: [], empty_removes: true }, ['PATCH'])
  await converges({ ...east, state: 'absent' }, ['DELETE'])
})

t.test('one range contains another exactly when it is no narrower and their prefixes agree', async t => {
  const range = fc.record({
    address: fc.nat(1023).map(n => 10 * 2 ** 24 + n * 64),
    prefix: fc.integer({ min: 8, max: 28 }),
  })
  const textOf = ({ address, prefix }) => `${[24, 16, 8, 0].map(by => (address >>> by) & 255).join('.')}/${prefix}`
  const agrees = (a, b) =>
    contains(textOf(a), textOf(b)) === (a.prefix <= b.prefix && (a.address ^ b.address) >>> (32 - a.prefix) === 0)
  t.doesNotThrow(() => fc.assert(fc.property(range, range, agrees), { seed: 7, numRuns: 500 }))
})

t.test('a firewall rule', async t => {
  const { converges, unchanged, refuses } = await computeFor(t, 'firewall')
  const name = 'web'
  const tcp = (...ports) => ({ ip_protocol: 'tcp', ports })
  await refuses({ name }, 'creating it needs allowed or denied')
  await refuses({ name, allowed: [tcp(1)], denied: [tcp(2)] }, 'either allows or denies')
  const { result } = await converges({ name, allowed: [tcp(80, 443)], source_ranges: ['10.0.0.0/8', '1.2.3.4'] }, [
    'POST',
  ])
  matches(t, result, { allowed: [{ IPProtocol: 'tcp', ports: ['80', '443'] }], priority: 1000, network: /\/default$/ })
  await unchanged({
    name,
    allowed: [
      { ip_protocol: 'TCP', ports: ['443'] },
      { ip_protocol: 6, ports: [80] },
    ],
    denied: [],
    source_ranges: ['1.2.3.4', '10.0.0.0/8'],
    target_tags: [],
    description: '',
    disabled: false,
    log_config: { enable: false, metadata: 'EXCLUDE_ALL_METADATA' },
  })

  await refuses({ name, denied: [tcp(80)] }, 'the action cannot change from "allowed" to "denied"')
  await unchanged({ name, allowed: [] })
  await refuses({ name, direction: 'EGRESS', network: 'other' }, /network cannot change.*direction cannot change/)
  await unchanged({ name, source_ranges: [] })
  const update = await converges(
    { name, allowed: [tcp(80)], priority: 0, source_ranges: [], source_tags: ['lb'], log_config: { enable: true } },
    ['PATCH'],
  )
  t.strictSame(update.checked.diff, update.result.diff)
  matches(t, update.result, { priority: 0, sourceRanges: undefined, sourceTags: ['lb'] })
  await unchanged({ name, priority: 0, source_tags: [] })
  await converges({ name, state: 'absent' }, ['DELETE'])

  const open = await converges(
    { name, denied: [{ ip_protocol: 'all' }], direction: 'EGRESS', destination_ranges: [] },
    ['POST'],
  )
  t.strictSame(open.checked.diff, open.result.diff, 'the range that Google fills in is forecast')
})

t.test('an empty list does not widen a firewall rule', async t => {
  const { call, converges, unchanged, refuses } = await computeFor(t, 'firewall')
  const name = 'ssh'
  const allowed = [{ ip_protocol: 'tcp', ports: [22] }]
  await converges({ name, allowed, target_tags: ['bastion'], destination_ranges: ['10.0.0.0/24'] }, ['POST'])
  await unchanged({ name, target_tags: [], target_service_accounts: [], destination_ranges: [] })
  matches(t, (await call({ name, target_tags: [] })).warnings, [/target_tags is empty/])
  await refuses({ name, allowed: [{ ip_protocol: 'tcp', ports: [] }] }, 'every tcp port')
  await converges({ name, allowed: [...allowed, { ip_protocol: 'icmp', ports: [] }] }, ['PATCH'])
  const { result } = await converges({ name, target_tags: [], target_service_accounts: ['a@example.com'] }, ['PATCH'])
  t.strictSame([result.targetTags, result.targetServiceAccounts], [undefined, ['a@example.com']])
})
