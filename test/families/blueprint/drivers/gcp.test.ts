import fs from 'node:fs'
import t from 'tap'
import { including, lacks, matches } from '../../../support/assertions.js'
import { actionsOf, blueprintWith } from '../../../support/blueprint.js'
import { startCompute } from '../../../support/compute/compute.js'

const VMS = 'zones/us-east1-b/instances'
const FARM = `
imports: ['plugin:cloudify-gcp-plugin']
inputs:
  borrowed: {type: boolean, default: false}
  ports: {default: [80, 8000-8100]}
dsl_definitions:
  - &config {auth: {get_secret: key}, zone: {get_secret: zone}}
  - &shared {gcp_config: *config, use_external_resource: {get_input: borrowed}}
node_templates:
  vm:
    type: cloudify.gcp.nodes.Instance
    properties:
      gcp_config: *config
      image_id: projects/debian-cloud/global/images/family/debian-12
      external_ip: true
      tags: render
      startup_script: {type: file, script: boot.sh}
      additional_settings: {labels: {cost_2b: a}, deletionProtection: false}
    interfaces:
      cloudify.interfaces.lifecycle:
        create: {implementation: keys.sh, executor: central_deployment_agent, inputs: {KEY: {get_secret: ssh}}}
        stop: {implementation: bye.sh, executor: central_deployment_agent, inputs: {IP: {get_attribute: [SELF, ip]}}}
    relationships:
      - {type: cloudify.relationships.depends_on, target: subnet}
      - {type: cloudify.gcp.relationships.instance_connected_to_security_group, target: wall}
  wall:
    type: cloudify.gcp.nodes.FirewallRule
    properties: {<<: *shared, name: farm_wall, sources: [10.0.0.0/8, office], allowed: {tcp: {get_input: ports}, icmp: []}}
    relationships: [{type: cloudify.relationships.connected_to, target: net}]
  subnet:
    type: cloudify.gcp.nodes.SubNetwork
    properties: {<<: *shared, name: farm-east, region: us-east1, subnet: 10.1.0.0/24}
    relationships: [{type: cloudify.gcp.relationships.contained_in_network, target: net}]
  net:
    type: cloudify.nodes.gcp.Network
    properties: {<<: *shared, name: farm, auto_subnets: false}
groups: {farm: {members: [vm]}}
policies: {size: {type: cloudify.policies.scaling, targets: [farm]}}
`
const files = {
  'boot.sh': '\uFEFFecho up\r\n',
  'keys.sh': 'echo keys >>log; ctx instance runtime-properties ssh_keys "me:${KEY% *}"',
  'bye.sh': 'echo "bye $IP" >>log',
}

async function farm(t, inputs) {
  const compute = await startCompute(t)
  const secrets = {
    key: JSON.stringify(compute.key),
    zone: 'us-east1-b',
    ssh: 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5 laptop',
  }
  const app = blueprintWith(FARM, { files, env: compute.env, args: { inputs, secrets } })
  /** A call's result, with the writes that it made. */
  const watch = async call => {
    const start = compute.writes().length
    return { ...(await call()), writes: compute.writes().slice(start) }
  }
  return { compute, app, secrets, run: args => watch(() => app.run(args)), check: args => watch(() => app.check(args)) }
}
const isQuiet = (t, { msg, changed, writes }) => t.strictSame([msg, changed, writes], [undefined, false, []])

t.test('check, install, rerun, scale out and in, and uninstall, beside external resources', async t => {
  const { compute, app, run, check } = await farm(t, { borrowed: true })
  matches(
    t,
    (await run()).msg,
    /app.yaml:\d+:3: net_\w+: It has use_external_resource, but the network farm does not exist/,
  )
  const network = compute.seed('global/networks', { name: 'farm', autoCreateSubnetworks: false }).selfLink
  compute.seed('regions/us-east1/subnetworks', { name: 'farm-east', network, ipCidrRange: '10.9.0.0/24' })
  compute.seed('global/firewalls', { name: 'farm-wall', network, allowed: [{ IPProtocol: 'tcp', ports: ['22'] }] })

  const forecast = await check()
  t.strictSame(actionsOf(forecast), ['net external', 'subnet external', 'wall external', 'vm create'])
  t.strictSame([forecast.changed, forecast.writes, app.logged()], [true, [], []])

  t.strictSame((await run()).writes, [`POST ${VMS}`])
  const [first] = structuredClone(compute.list(VMS))
  t.strictSame(first.tags.items.toSorted(), ['farm-wall', 'render', first.name])
  t.strictSame(Object.fromEntries(first.metadata.items.map(({ key, value }) => [key, value])), {
    sshKeys: 'me:ssh-ed25519 AAAAC3NzaC1lZDI1NTE5',
    'startup-script': 'echo up\n',
  })
  t.strictSame(first.labels, { cost_2b: 'a' })
  lacks(t, app.read(app.stateFile), /PRIVATE|AAAAC3|us-east1-b|demo-project/)
  isQuiet(t, await check())
  isQuiet(t, await run())

  t.strictSame((await run({ scale: { farm: 3 } })).writes, [`POST ${VMS}`, `POST ${VMS}`])
  t.strictSame(app.logged(), ['keys', 'keys', 'keys'])
  const extras = compute.list(VMS).filter(({ name }) => name !== first.name)
  t.strictSame((await run()).writes.sort(), extras.map(({ name }) => `DELETE ${VMS}/${name}`).sort())
  t.strictSame(app.logged().sort(), extras.map(vm => `bye ${vm.networkInterfaces[0].networkIP}`).sort())
  t.strictSame(compute.list(VMS), [first])

  matches(t, await check({ state: 'absent' }), { changed: true, writes: [] })
  t.strictSame((await run({ state: 'absent' })).writes, [`DELETE ${VMS}/${first.name}`])
  const again = await run({ state: 'absent' })
  isQuiet(t, again)
  t.strictSame(actionsOf(again), ['vm none', 'wall external', 'subnet external', 'net external'])
})

t.test('a failure half-way is finished by the next run, with nothing created twice', async t => {
  const { compute, app, run, check } = await farm(t)
  const scale = { farm: 2 }
  t.strictSame(actionsOf(await check()), ['net create', 'subnet create', 'wall create', 'vm create'])
  compute.fail({ method: 'POST', path: /instances$/, operationError: 'QUOTA_EXCEEDED', skip: 1 })
  matches(t, await run({ scale }), { failed: true, changed: true, msg: /QUOTA_EXCEEDED/ })
  t.strictSame((await run({ scale })).writes, [`POST ${VMS}`])
  t.strictSame([compute.list(VMS).length, app.logged()], [2, ['keys', 'keys']])
  matches(t, compute.get('global/firewalls/farm-wall'), { sourceRanges: ['10.0.0.0/8'], sourceTags: ['office'] })
  isQuiet(t, await run({ scale }))
  matches(t, (await run({ scale, inputs: { ports: [443] } })).writes, { length: 1, 0: /firewalls\/farm-wall$/ })

  const { writes } = await run({ state: 'absent' })
  t.strictSame([writes.length, writes.at(-1)], [5, 'DELETE global/networks/farm'])
})

t.test('with the state file lost, a run takes over what exists, and an uninstall goes by names', async t => {
  const { compute, app, run } = await farm(t)
  await run()
  fs.rmSync(app.stateFile)
  const warnings = ['network farm', 'subnetwork', 'firewall', 'instance'].map(it => including(`takes over the ${it}`))
  matches(t, await run(), { writes: [], warnings })
  fs.rmSync(app.stateFile)
  matches(t, await run({ state: 'absent' }), { writes: { length: 4 }, warnings: [/no script was run/] })
  t.strictSame(compute.list('global/networks'), [])
})

t.test('what has become external, or lies where a changed secret said, is not deleted', async t => {
  const { compute, secrets, run } = await farm(t)
  await run()
  const moved = await run({ state: 'absent', secrets: { ...secrets, zone: 'us-east1-c' } })
  matches(t, moved, { msg: /The secret 'zone' has changed/, writes: [] })
  matches(t, (await run({ state: 'absent', inputs: { borrowed: true } })).writes, { length: 1, 0: /instances/ })
  t.ok(compute.get('global/networks/farm'))
})

t.test('instances that would share a name are refused before anything runs', async t => {
  const { run } = await farm(t)
  matches(t, await run({ scale: { net: 2 } }), { msg: /Every instance of 'net' would be the network farm/, writes: [] })
})

async function lone(t, type, properties) {
  const compute = await startCompute(t)
  const textOf = (as, more) =>
    `node_templates:\n  it: {type: cloudify.nodes.gcp.${as}, properties: {name: shop, gcp_config: {auth: {get_secret: key}}, ${more}}}`
  const app = blueprintWith(textOf(type, properties), { env: compute.env, args: { secrets: { key: compute.key } } })
  return { compute, app, rewrite: (as, more) => app.rewrite(textOf(as, more)) }
}

t.test("a node that has changed its type does not touch its resource's namesake", async t => {
  const { compute, app, rewrite } = await lone(t, 'Network', 'auto_subnets: false')
  await app.run()
  const network = compute.get('global/networks/shop').selfLink
  compute.seed('global/firewalls', { name: 'shop', network, allowed: [{ IPProtocol: 'tcp', ports: ['22'] }] })
  rewrite('FirewallRule', 'sources: [office], allowed: {tcp: [80]}')
  const written = compute.writes().length
  for (const state of ['present', 'absent'])
    matches(t, (await app.run({ state })).msg, /app.yaml:3:3: The node 'it' .* the network shop\. Rename the node/)
  t.strictSame(compute.writes().slice(written), [])
})

t.test('additional settings do not get a firewall rule with no source past the refusal', async t => {
  const { compute, app, rewrite } = await lone(t, 'Network', '')
  const rule = settings => {
    rewrite('FirewallRule', `allowed: {tcp: [22]}, additional_settings: ${settings}`)
    return app.check()
  }
  compute.seed('global/networks', { name: 'default' })
  for (const settings of ['{}', '{direction: INGRESS}', '{sourceRanges: []}'])
    matches(t, (await rule(settings)).msg, /It has no 'sources'/, settings)
  for (const settings of ['{direction: EGRESS}', '{sourceServiceAccounts: [a@b.example]}'])
    t.strictSame(actionsOf(await rule(settings)), ['it create'], settings)
})

t.test('a secret that was made into a name is in neither the state file nor the diff', async t => {
  const compute = await startCompute(t)
  const blueprint = `
imports: ['plugin:cloudify-gcp-plugin']
node_templates:
  net:
    type: cloudify.nodes.gcp.Network
    properties: {gcp_config: {auth: {get_secret: key}}, name: {concat: [net_, {get_secret: client}]}}`
  const secrets = { key: JSON.stringify(compute.key), client: 'Walrus_Co.7' }
  const app = blueprintWith(blueprint, { env: compute.env, args: { secrets } })
  const { diff } = await app.run()
  t.ok(compute.get('global/networks/net-walrus-co7'))
  matches(t, diff, [{ after: { name: 'net-********' } }])
  lacks(t, JSON.stringify(diff) + fs.readFileSync(app.stateFile, 'utf8'), /walrus/i)
  matches(t, await app.run(), { changed: false })
  await app.run({ state: 'absent' })
  t.strictSame(compute.list('global/networks'), [])
})
