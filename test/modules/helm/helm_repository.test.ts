import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import path from 'node:path'
import t from 'tap'
import { readManifests } from '../../../src/yaml/manifest.js'
import { contains, including, lacks, matches } from '../../support/assertions.js'
import { call, converges, kubeconfig, newNamespace } from '../../support/cluster.js'
import { folderWith, onLocalhost, play } from '../../support/command.js'
import { chartFiles, configMap, contentsOf, helm, newHelmHome, watchedHelm } from '../../support/helm.js'

const PAINT = configMap('paint', 'colour: {{ .Values.colour | default "white" | quote }}')
const served = folderWith({ ...chartFiles({ 'paint.yaml': PAINT }), 'site.yml': 'colour: teal' })
await helm(['package', 'chart'], { cwd: served })
await helm(['repo', 'index', '.'], { cwd: served })

const PASSWORDS = ['open sesame', 'p@ss/word']
const LOGINS = [...PASSWORDS.map(password => `ali:${password}`), 'lone-token:', ':lone-token']
const server = http.createServer(({ url, headers }, response) => {
  const isKnown = LOGINS.some(login => headers.authorization === `Basic ${btoa(login)}`)
  if (url.startsWith('/private') && !isKnown) return response.writeHead(401).end()
  return fs
    .createReadStream(path.join(served, path.basename(url)))
    .on('error', () => response.destroy())
    .pipe(response)
})
await once(server.listen(0, '127.0.0.1'), 'listening')
t.teardown(() => server.close().closeAllConnections())
const url = `http://127.0.0.1:${server.address().port}`
const homeOf = env => path.dirname(env.HELM_CONFIG_HOME)

t.test('helm_repository', async t => {
  const [env, { binary_path, argv }] = [newHelmHome(), watchedHelm()]
  const args = { binary_path, name: 'shop', url: `${url}/private`, username: 'ali', password: PASSWORDS[0] }
  const run = (changes, options) => call('helm_repository', { ...args, ...changes }, { env, ...options })
  matches(t, await run({}, { check: true }), { changed: true })
  t.strictSame(contentsOf(homeOf(env)), [])
  await converges(t, 'helm_repository', args, { env })
  await converges(t, 'helm_repository', { ...args, password: PASSWORDS[1] }, { env })
  matches(t, await run({ password: 'wrong one' }), { failed: true, msg: /401/ })
  matches(t, await run({ url }), { failed: true, msg: /force_update/ })
  matches(t, await run({ url, force: true }), { changed: true })
  await converges(t, 'helm_repository', { name: 'shop', state: 'absent' }, { env })

  const chart_repo_url = `${url.replace('//', `//ali:${encodeURIComponent(PASSWORDS[1])}@`)}/private`
  const rendered = await call('helm_template', { binary_path, chart_ref: 'paint', chart_repo_url }, { env })
  contains(t, rendered.stdout, 'colour: "white"')
  lacks(t, argv(), /sesame|word\b|\bali\b/)
})

t.test('a login in the URL of a chart, a repository or a values file stays out of argv', async t => {
  const { binary_path, argv } = watchedHelm()
  const env = { ...newHelmHome(), PATH: `${path.dirname(binary_path)}:${process.env.PATH}` }
  const inside = (password, file = '') =>
    `${url.replace('//', `//ali:${encodeURIComponent(password)}@`)}/private${file}`
  const [archive, values_files] = [inside(PASSWORDS[1], '/paint-1.0.0.tgz'), [inside(PASSWORDS[1], '/site.yml')]]
  const space = await newNamespace()
  const release = { name: 'paint', namespace: space.name }
  const results = [
    await converges(t, 'helm', { ...release, chart_ref: archive, values_files }, { env }),
    await call('release', { ...release, engine: 'helm', src: archive, values: { colour: 'teal' } }, { env }),
    await call('release', { ...release, engine: 'helm', src: 'paint', chart_repo_url: inside(PASSWORDS[1]) }, { env }),
    await call('helm_template', { chart_ref: inside('wrong word', '/paint-1.0.0.tgz') }, { env }),
    await call('helm_template', { chart_ref: archive.replace('http', 'oci') }, { env }),
  ]
  matches(t, results, [
    { status: { values: { colour: 'teal' } } },
    { changed: false, revision: 1 },
    { changed: true, revision: 2 },
    { failed: true, msg: `Cannot fetch ${url}/private/paint-1.0.0.tgz: HTTP Error 401: Unauthorized` },
    { failed: true, msg: /would show in helm's command line/ },
  ])
  matches(t, argv(), /^pull /m)
  lacks(t, argv() + JSON.stringify(results), /(%2F|\/|%20)word/)
})

t.test('so does a token that stands alone, and it is in no result', async t => {
  const [env, { binary_path, argv }] = [newHelmHome(), watchedHelm()]
  const inside = login => `${url.replace('//', `//${login}@`)}/private`
  const render = args => call('helm_template', { binary_path, chart_ref: 'paint', ...args }, { env })
  const add = login => ({ binary_path, name: 'shop', url: inside(login) })
  const results = [
    await render({ chart_repo_url: inside('lone-token') }),
    await render({ chart_repo_url: inside(':lone-token') }),
    await render({ chart_repo_url: inside('wrong-token:') }),
    await render({ chart_ref: `${inside('lone-token').replace('http', 'oci')}/paint` }),
    await converges(t, 'helm_repository', add('lone-token'), { env }),
    await call('helm_repository', add('wrong-token'), { env }),
    await render({ chart_ref: 'shop/paint' }),
  ]
  const [white, refused] = [{ stdout: /colour: "white"/ }, { failed: true, msg: /401/ }]
  matches(t, results, [white, white, refused, { msg: /would show/ }, { repo_url: `${url}/private` }, refused, white])
  lacks(t, argv() + JSON.stringify(results), '-token')
})

t.test("a new password leaves the other repositories, and this one's other settings", async t => {
  const env = newHelmHome()
  const login = ['--username=ali', `--password=${PASSWORDS[0]}`]
  await helm(['repo', 'add', 'shop', `${url}/private`, ...login, '--pass-credentials'], { env })
  await helm(['repo', 'add', 'other', url], { env })
  const stored = () => readManifests(fs.readFileSync(`${env.HELM_CONFIG_HOME}/repositories.yaml`, 'utf8'), '')[0]
  const [shop, other] = stored().repositories
  const args = { name: 'shop', url: `${url}/private`, username: 'ali', password: PASSWORDS[1] }
  await call('helm_repository', args, { env })
  t.strictSame(stored().repositories, [{ ...shop, password: PASSWORDS[1] }, other])
  matches(t, (await helm(['repo', 'list'], { env })).stdout, /shop.*\nother/, 'helm can read the file')
  await call('helm_repository', { ...args, force_update: true }, { env })
  t.notOk(stored().repositories[0].pass_credentials_all, 'unless it is added afresh')
  matches(t, await call('helm_repository', { ...args, name: '../shop' }, { env }), {
    failed: true,
    msg: /contains '.'/,
  })
})

t.test('a checked play installs from a repository that it would add', async t => {
  const [env, { name }] = [newHelmHome(), await newNamespace()]
  const tasks = onLocalhost(`
- helm_repository: {name: shop, url: "${url}"}
- helm: {name: paint, namespace: ${name}, chart_ref: shop/paint, update_repo_cache: true, set_values: [{value: coats=2}], values_files: ["${url}/site.yml"]}`)
  const run = (...args) => play(tasks, { args, env: { ...env, KUBECONFIG: kubeconfig } })
  matches(t, await run('--check', '--diff'), {
    recap: { localhost: { changed: 2 } },
    stdout: including('+   colour: teal'),
  })
  t.strictSame(contentsOf(homeOf(env)), [])
  t.strictSame((await run()).recap, { localhost: { ok: 2, changed: 2 } })
  const before = contentsOf(homeOf(env))
  t.strictSame((await run('--check')).recap, { localhost: { ok: 2 } })
  t.strictSame(contentsOf(homeOf(env)), before)
})

t.test('dependencies', async t => {
  const more = `dependencies:\n- {name: paint, version: 1.0.0, repository: "${url}"}\n- {name: near, version: 1.0.0, repository: "file://../near"}`
  const cwd = folderWith({
    ...chartFiles({}, { name: 'top', more }),
    ...chartFiles({ 'near.yaml': configMap('near', 'a: b') }, { folder: 'near', name: 'near' }),
  })
  const [env, space, before] = [newHelmHome(), await newNamespace(), contentsOf(cwd)]
  const args = { name: 'top', namespace: space.name, chart_ref: 'chart', dependency_update: true }
  matches(t, await call('helm', args, { cwd, env, check: true }), {
    changed: true,
    diff: { prepared: /ConfigMap near/ },
  })
  t.strictSame([contentsOf(cwd), contentsOf(homeOf(env))], [before, []])
  matches(
    t,
    [await call('helm', args, { cwd, env }), await call('helm', args, { cwd, env })],
    [{ changed: true }, { changed: false }],
  )
  t.ok(await space.get('configmaps', 'paint'))
})

t.test('helm_template', async t => {
  const secret = 'apiVersion: v1\nkind: Secret\nmetadata: {name: key}\nstringData: {key: hunter22}\n'
  const options = { cwd: folderWith(chartFiles({ 'paint.yaml': PAINT, 'key.yaml': secret })), env: newHelmHome() }
  const args = { chart_ref: 'chart', values: { colour: 'red' } }
  const shown = await call(
    'helm_template',
    { ...args, show_only: ['templates/paint.yaml'] },
    { ...options, check: true },
  )
  matches(t, shown, { changed: false, rc: 0, stdout: /^---\n# Source: paint.templates.paint.yaml[^#]*"red"\n*$/ })

  const { diff } = await converges(t, 'helm_template', { ...args, output_dir: 'out/deep' }, options)
  contains(t, fs.readFileSync(`${options.cwd}/out/deep/paint/templates/key.yaml`, 'utf8'), 'hunter22')
  lacks(t, diff.prepared, 'hunter22')
})
