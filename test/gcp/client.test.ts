import t from 'tap'
import { joinFilters, passes } from '../../src/gcp/filter.js'
import { contains, including, lacks, matches } from '../support/assertions.js'
import { folderWith } from '../support/command.js'
import { newKeyPair } from '../support/compute/compute.js'
import { VM, computeFor } from '../support/compute/modules.js'
import { callModule } from '../support/modules.js'

const name = 'shop'

t.test('a write whose answer is lost is sent again, and done once', async t => {
  const { compute, call } = await computeFor(t, 'network')
  compute.fail({ method: 'POST', dropAnswer: true })
  compute.fail({ method: 'POST', status: 503 })
  compute.fail({ path: /operations/, status: 429 })
  matches(t, await call({ name }), { changed: true, failed: undefined })
  const inserts = compute.requests.filter(({ path }) => path === 'global/networks')
  t.strictSame(
    inserts.map(({ status }) => status),
    [200, 503, 200],
  )
  t.equal(new Set(inserts.map(({ query }) => query.requestId)).size, 1)
})

t.test('what is retried, and what is not', async t => {
  const { compute, call } = await computeFor(t, 'network')
  compute.fail({ path: /^\/token/, status: 503 })
  compute.fail({ method: 'POST', status: 400, reason: 'resourceNotReady' })
  matches(t, await call({ name }), { changed: true, failed: undefined })

  compute.revokeTokens()
  matches(t, await call({ name }), { changed: false, failed: undefined }, 'an expired token is renewed')

  compute.fail({ status: 403, reason: 'accessNotConfigured', message: 'The API is off.' })
  t.equal((await call({ name })).msg, 'Cannot read network shop: The API is off (HTTP 403 accessNotConfigured).')

  compute.fail({ path: /operations/, status: 404 })
  matches(t, await call({ name, state: 'absent' }), { failed: true, msg: /Cannot follow operation/ })
})

t.test('an Operation that fails or never ends', async t => {
  const { compute, call } = await computeFor(t, 'network')
  compute.fail({ method: 'POST', operationError: 'QUOTA_EXCEEDED' })
  matches(t, await call({ name }), {
    failed: true,
    changed: false,
    msg: /^Cannot create network shop: .*QUOTA_EXCEEDED/,
  })
  compute.fail({ method: 'POST', polls: Infinity })
  matches(t, await call({ name, timeout: 0.5 }), { failed: true, msg: /Timed out after 0.5 s/ })
})

t.test('another writer in between', async t => {
  const { compute, call } = await computeFor(t, 'instance')
  await call(VM)
  const live = () => compute.get('zones/us-east1-b/instances/web')
  compute.fail({
    path: /setMetadata$/,
    before: () => (live().metadata = { fingerprint: 'new', items: [{ key: 'ssh-keys', value: 'k' }] }),
  })
  t.strictSame((await call({ ...VM, metadata: { a: 'b' } })).metadata, { 'ssh-keys': 'k', a: 'b' })

  compute.fail({ path: /setLabels$/, status: 412, times: 5 })
  matches(t, await call({ ...VM, labels: { a: 'b' } }), { failed: true, changed: false, msg: /HTTP 412/ })

  compute.fail({ method: 'POST', before: () => compute.seed('global/networks', { name }) })
  matches(t, await callModule('gcp_compute_network', { ...compute.login, name }), { changed: false, name })
})

t.test('lists', async t => {
  const { compute, call } = await computeFor(t, 'network_info')
  for (const each of ['a', 'b', 'c', 'd']) compute.seed('global/networks', { name: each, description: 'x & y' })
  const names = async filters => (await call({ filters })).resources.map(network => network.name)
  t.strictSame(await names(), ['default', 'a', 'b', 'c', 'd'], 'every page is read')
  t.strictSame(await names(['description = "x & y"', 'name != b']), ['a', 'c', 'd'])
  t.strictSame(await names(['name = none']), [])
  matches(t, await call({ filters: ['name'] }), { failed: true, msg: /Invalid list filter/ })

  compute.seed('regions/us-east1/subnetworks', { name, network: 'global/networks/a', ipCidrRange: '10.0.0.0/24' })
  compute.seed('global/firewalls', { name, allowed: [{ IPProtocol: 'icmp' }] })
  for (const [kind, args] of Object.entries({ subnetwork: { region: 'us-east1' }, firewall: {} }))
    matches(t, await callModule(`gcp_compute_${kind}_info`, { ...compute.login, ...args }), { resources: [{ name }] })

  t.equal(joinFilters(['a = b', '(c = d)']), '(a = b) (c = d)')
  const resource = { name, labels: { env: 'prod' }, disabled: false }
  t.equal(passes(resource, ['labels.env="prod"', '(disabled != true)']), true)
  t.equal(passes(resource, ['name = sh*']), undefined)
  t.equal(passes(resource, ['name eq sh.*', 'name = other']), false)
})

t.test('ways to log in', async t => {
  const { compute } = await computeFor(t, 'network')
  const json = JSON.stringify(compute.key)
  const cwd = folderWith({ 'key.json': `\uFEFF${JSON.stringify(compute.key, null, 2).replaceAll('\n', '\r\n')}` })
  const GCP_PROJECT = compute.project
  const elsewhere = { ...compute.key, token_uri: `${compute.login.api_root}/wrong` }
  for (const [args, env] of [
    [{}, { GCP_AUTH_KIND: 'serviceaccount', GCP_SERVICE_ACCOUNT_FILE: 'key.json' }],
    [{}, { GCP_AUTH_KIND: 'serviceaccount', GCP_SERVICE_ACCOUNT_CONTENTS: json, TRUEUP_GCP_TOKEN_URL: '' }],
    [{}, { GCP_AUTH_KIND: 'accesstoken', GCP_ACCESS_TOKEN: `${compute.issueToken()}\n`, GCP_PROJECT }],
    [{ auth_kind: 'serviceaccount', service_account_contents: elsewhere }, { GCP_SERVICE_ACCOUNT_FILE: 'none' }],
    [{ auth_kind: 'serviceaccount', service_account_contents: json.replaceAll('\\n', '\\\\n') }, {}],
    [{ auth_kind: 'application' }, { GOOGLE_APPLICATION_CREDENTIALS: 'key.json' }],
    [{ ...compute.login, api_root: `${compute.login.api_root}/compute/v1/` }, {}],
  ]) {
    const result = await callModule(
      'gcp_compute_network',
      { name: 'default', ...args },
      { cwd, env: { ...compute.env, ...env } },
    )
    t.strictSame([result.changed, result.msg, result.name], [false, undefined, 'default'])
  }
})

t.test('bad logins are explained, and no key is shown', async t => {
  const { compute, call } = await computeFor(t, 'network')
  const json = JSON.stringify(compute.key)
  const contents = fields => ({ service_account_contents: { ...compute.key, ...fields } })
  const noKey = { service_account_contents: null }
  for (const [args, msg] of [
    [{ auth_kind: null }, "Set 'auth_kind' or GCP_AUTH_KIND"],
    [noKey, "needs 'service_account_file' or 'service_account_contents'"],
    [{ ...noKey, service_account_file: 'none.json' }, /Cannot read .*none.json/],
    [{ ...noKey, service_account_file: json }, "Pass it as 'service_account_contents'"],
    [{ service_account_contents: json.slice(0, -9) }, 'does not hold a JSON key'],
    [contents({ client_email: '' }), 'needs client_email and private_key'],
    [contents({ private_key: 'no key at all' }), 'is not a PEM key'],
    [
      contents({ private_key: newKeyPair().privateKey }),
      /Cannot log in to Google: Invalid JWT Signature.*invalid_grant/,
    ],
    [{ scopes: ['email'] }, 'Invalid scope'],
    [{ token_url: `${compute.login.api_root}/wrong` }, 'Cannot log in to Google'],
    [{ access_token: 'abcdef' }, "'access_token' only works with auth_kind: accesstoken"],
    [{ ...noKey, auth_kind: 'accesstoken', access_token: 'ya29.old' }, 'HTTP 401'],
    [{ project: 'a/../b' }, 'is not a project ID'],
    [{ api_root: compute.login.api_root.replace('http', 'ftp') }, "'api_root' must be an https URL"],
    [{ timeout: 0 }, "'timeout' must be above 0"],
  ]) {
    const result = await call({ name, ...args })
    matches(t, result, { failed: true, msg: including(msg) })
    lacks(t, JSON.stringify(result), /MII|ya29/)
  }
  t.strictSame(compute.writes(), [])

  const access_token = compute.issueToken()
  compute.fail({ status: 403, message: `Not for ${access_token}` })
  contains(t, (await call({ name, ...noKey, auth_kind: 'accesstoken', access_token })).msg, 'Not for ********')
})

t.test('the stand-in rejects what the schema does not have', async t => {
  const { compute } = await computeFor(t, 'network')
  const headers = { authorization: `Bearer ${compute.issueToken()}` }
  const url = `${compute.login.api_root}/compute/v1/projects/${compute.project}/global/firewalls`
  for (const [fields, message] of [
    [{ source_ranges: [] }, 'Unknown name "source_ranges"'],
    [{ allowed: [{ IPProtocol: 'tcp', ports: [80] }] }, "Invalid value at 'resource.allowed.ports'"],
  ]) {
    const response = await fetch(url, { method: 'POST', headers, body: JSON.stringify({ name, ...fields }) })
    matches(t, await response.json(), { error: { code: 400, message: including(message) } })
  }
})
