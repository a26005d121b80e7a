import t from 'tap'
import { contains, lacks } from '../../support/assertions.js'
import { onLocalhost, play } from '../../support/command.js'
import { startCompute } from '../../support/compute/compute.js'

const DEFAULTS = `
module_defaults:
  group/gcp: {auth_kind: serviceaccount, service_account_file: key.json}`

const INSTALL = `
- google.cloud.gcp_compute_network: {name: shop, auto_create_subnetworks: false}
  register: network
- trueup.modules.gcp_compute_subnetwork: {name: east, region: us-east1, network: '{{ network }}', ip_cidr_range: 10.0.0.0/24}
  register: subnetwork
- gcp_compute_firewall: {name: web, network: '{{ network }}', allowed: [{ip_protocol: tcp, ports: [80]}]}
- gcp_compute_instance:
    name: web
    zone: us-east1-b
    machine_type: e2-small
    disks: [{boot: true, initialize_params: {source_image: projects/debian-cloud/global/images/family/debian-12}}]
    network_interfaces: [{network: '{{ network }}', subnetwork: '{{ subnetwork }}'}]
  register: vm
- gcp_compute_instance_info: {zone: us-east1-b, filters: [name = web]}
  register: found
- assert:
    that:
      - vm.selfLink == 'https://www.googleapis.com/compute/v1/projects/demo-project/zones/us-east1-b/instances/web'
      - vm.networkInterfaces[0].subnetwork == subnetwork.selfLink
      - found.resources | map(attribute='selfLink') | list == [vm.selfLink]`

const UNINSTALL = `
- gcp_compute_instance: {name: web, zone: us-east1-b, state: absent}
- gcp_compute_firewall: {name: web, state: absent}
- gcp_compute_subnetwork: {name: east, region: us-east1, state: absent}
- gcp_compute_network: {name: shop, state: absent}`

const runner =
  compute =>
  (tasks, ...args) =>
    play(onLocalhost(tasks, DEFAULTS), { files: { 'key.json': JSON.stringify(compute.key) }, env: compute.env, args })

t.test('a whole play is checked, run, run again and taken down', async t => {
  const compute = await startCompute(t)
  const run = runner(compute)

  const checked = await run(INSTALL, '--check', '--diff', '-vvv')
  t.strictSame(checked.recap.localhost, { ok: 6, changed: 4 }, checked.status ? checked.output : 'the forecast')
  contains(t, checked.output, '+ipCidrRange: 10.0.0.0/24')
  lacks(t, checked.output, /PRIVATE KEY|ya29/)
  t.strictSame(compute.writes(), [])
  t.equal(compute.requests.filter(({ path }) => path === '/token').length, 1, 'one login serves the run')

  t.strictSame((await run(INSTALL)).recap.localhost, { ok: 6, changed: 4 })
  t.strictSame((await run(INSTALL)).recap.localhost, { ok: 6 })
  t.strictSame((await run(UNINSTALL, '--check')).recap.localhost, { ok: 4, changed: 4 })
  t.equal(compute.writes().length, 4)
  t.strictSame((await run(UNINSTALL)).recap.localhost, { ok: 4, changed: 4 })
  t.strictSame(compute.list('global/networks'), [])
})

t.test('a checked play fails where a network would be missing', async t => {
  const compute = await startCompute(t)
  compute.seed('global/networks', { name: 'shop' })
  const tasks = `
- gcp_compute_network: {name: shop, state: absent}
- gcp_compute_firewall: {name: web, network: shop, allowed: [{ip_protocol: icmp}]}`
  const { output, status } = await runner(compute)(tasks, '--check')
  t.equal(status, 2)
  contains(t, output, 'Cannot create firewall web: The network shop does not exist.')
  t.strictSame(compute.writes(), [])
})
