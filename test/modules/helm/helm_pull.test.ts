import fs from 'node:fs'
import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { call, converges } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { chartFiles, configMap, contentsOf, helm, newHelmHome, watchedHelm } from '../../support/helm.js'
import { newCertificate } from '../../support/servers/certificate.js'
import { serve } from '../../support/servers/web.js'

const PAINT = configMap('paint', 'a: b')
const cwd = folderWith({
  ...chartFiles({ 'paint.yaml': PAINT, 'old/brush.yaml': configMap('brush', 'a: b') }, { folder: 'one' }),
  ...chartFiles({ 'paint.yaml': PAINT }, { folder: 'two', version: '2.0.0' }),
  ...chartFiles({ 'paint.yaml': PAINT }, { folder: 'next', version: '3.0.0-rc.1' }),
  'paint-1.0.0.tgz.prov': 'not a signature',
})
await helm(['package', 'one', 'two', 'next'], { cwd })
await helm(['repo', 'index', '.'], { cwd })
const published = name => fs.readFileSync(`${cwd}/${name}`)
const LOGIN = { username: 'ali', password: 'p@ss/word' }
const routes = Object.fromEntries(
  fs
    .readdirSync(cwd)
    .filter(name => name.includes('.'))
    .flatMap(name => [
      [`/${name}`, [200, {}, published(name)]],
      [
        `/private/${name}`,
        ({ headers }) =>
          headers.authorization === `Basic ${btoa('ali:p@ss/word')}` ? [200, {}, published(name)] : [401, {}, ''],
      ],
    ]),
)
const { url, requests } = await serve(routes)
const newPlace = () => ({ cwd: folderWith(), env: newHelmHome() })

t.test('an archive', async t => {
  const options = newPlace()
  const args = { chart_ref: 'paint', repo_url: url, destination: 'deep/charts' }
  const run = (changes, check = false) => call('helm_pull', { ...args, ...changes }, { ...options, check })
  matches(t, await run({}, true), { changed: true })
  matches(t, await run({ chart_ref: 'missing' }, true), { changed: true, warnings: [/not found/] })
  matches(t, await run({ chart_ref: 'missing' }), { failed: true, msg: /not found/ })
  matches(t, await run({ chart_version: '1.0.0', verify_chart: true }), { failed: true })
  t.strictSame(contentsOf(options.cwd), [])

  matches(t, (await converges(t, 'kubernetes.core.helm_pull', args, options)).command, /--destination=deep.charts/)
  await converges(t, 'helm_pull', { ...args, chart_devel: true }, options)
  await converges(t, 'helm_pull', { ...args, chart_version: '1.0.0' }, options)
  await converges(t, 'helm_pull', { ...args, chart_version: '1.0.0', provenance: true }, options)
  const folder = `${options.cwd}/deep/charts`
  t.strictSame(fs.readdirSync(folder), [
    'paint-1.0.0.tgz',
    'paint-1.0.0.tgz.prov',
    'paint-2.0.0.tgz',
    'paint-3.0.0-rc.1.tgz',
  ])

  const [asked, before] = [requests.length, contentsOf(options.cwd)]
  matches(t, await run({ chart_version: '1.0.0' }), { changed: false, msg: /already exists/, command: /^$/ })
  t.equal(requests.length, asked, 'a version that is there needs no server')
  matches(t, await run({ chart_version: '1.0.0', force: true }), { changed: false, rc: 0 })
  t.strictSame(contentsOf(options.cwd), before)

  fs.writeFileSync(`${folder}/paint-1.0.0.tgz`, 'cut short')
  matches(t, await run({ chart_version: '1.0.0' }), { changed: true })
  t.strictSame(fs.readFileSync(`${folder}/paint-1.0.0.tgz`), published('paint-1.0.0.tgz'))
})

t.test('an unpacked chart keeps its edits unless it is forced', async t => {
  const options = newPlace()
  await helm(['repo', 'add', 'shop', url], options)
  const args = { chart_ref: 'shop/paint', chart_version: '^1', destination: '.', untar_chart: true }
  const run = changes => call('helm_pull', { ...args, ...changes }, options)
  const templates = `${options.cwd}/paint/templates`
  await converges(t, 'helm_pull', args, options)
  fs.writeFileSync(`${templates}/paint.yaml`, 'edited')
  matches(t, await run({}), { changed: false })
  matches(t, await run({ chart_version: undefined, chart_ref: `${url}/paint-1.0.0.tgz` }), { changed: false })
  matches(t, await run({ chart_version: '2.0.0' }), { failed: true, msg: /holds paint 1.0.0. Set force/ })
  matches(t, await run({ chart_version: '9.0.0', force: true }), { failed: true })
  t.equal(fs.readFileSync(`${templates}/paint.yaml`, 'utf8'), 'edited')

  await converges(t, 'helm_pull', { ...args, chart_version: '2.0.0', force: true }, options)
  t.strictSame([fs.readdirSync(templates), fs.readFileSync(`${templates}/paint.yaml`, 'utf8')], [['paint.yaml'], PAINT])
  await converges(t, 'helm_pull', { ...args, chart_ref: 'paint', repo_url: url }, options)
  t.strictSame(fs.readdirSync(options.cwd), ['paint'])

  const destination = folderWith({ 'paint/notes.txt': 'mine' })
  matches(t, await run({ destination, force: true }), { failed: true, msg: /is no chart/ })
  t.strictSame(fs.readdirSync(`${destination}/paint`), ['notes.txt'])
})

t.test('a login stays out of argv and results, however the chart is named', async t => {
  const certificate = await newCertificate()
  const secure = `${(await serve(routes, certificate.tls)).url}/private`
  const inside = secure.replace('//', `//ali:${encodeURIComponent(LOGIN.password)}@`)
  const [{ binary_path, argv }, env] = [watchedHelm(), newHelmHome()]
  const entry = { name: 'shop', url: secure, caFile: certificate.cert }
  const list = `${folderWith({ 'list.yaml': JSON.stringify({ repositories: [entry] }) })}/list.yaml`
  const known = {
    HELM_REPOSITORY_CONFIG: list,
    HELM_REPOSITORY_CACHE: folderWith({ 'shop-index.yaml': published('index.yaml') }),
  }
  const results = []
  for (const source of [
    { chart_ref: 'paint', repo_url: secure, ...LOGIN },
    { chart_ref: 'paint', repo_url: inside },
    { chart_ref: `${secure}/paint-1.0.0.tgz`, ...LOGIN },
    { chart_ref: `${inside}/paint-1.0.0.tgz` },
    { chart_ref: 'shop/paint', ...LOGIN },
  ]) {
    const destination = folderWith()
    const args = {
      binary_path,
      destination,
      chart_version: '1.0.0',
      provenance: true,
      chart_ca_cert: certificate.cert,
      ...source,
    }
    const run = changes => call('helm_pull', { ...args, ...changes }, { env: { ...env, ...known } })
    const [refused, pulled] = [await run({ username: 'ali', password: 'wrong word' }), await run({})]
    matches(t, [refused, pulled], [{ failed: true, msg: /401/ }, { changed: true }])
    t.strictSame(fs.readdirSync(destination), ['paint-1.0.0.tgz', 'paint-1.0.0.tgz.prov'])
    results.push(refused, pulled)
  }
  lacks(t, argv() + JSON.stringify(results), /(%2F|\/|%20| )word/)
  lacks(t, argv(), /\bali\b/)
})
