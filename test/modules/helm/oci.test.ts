import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import t from 'tap'
import { contains, lacks, matches } from '../../support/assertions.js'
import { call, converges, kubeconfig, newNamespace } from '../../support/cluster.js'
import { cleanEnv, folderWith, onLocalhost, play } from '../../support/command.js'
import { chartFiles, configMap, contentsOf, helm, helmBinary, newHelmHome, watchedHelm } from '../../support/helm.js'
import { newCertificate } from '../../support/servers/certificate.js'
import { needsRegistry, startRegistry } from '../../support/servers/registry.js'

const USERS = { ali: 'open sesame', bo: 'p@ss:word' }
const ALI = { username: 'ali', password: USERS.ali }
/** Helm falls back on Docker's logins, and stores its own in a keychain if it finds one and the file names none. */
function newHome(config = { auths: { 'other.example': { auth: btoa('a:b') } } }) {
  const folder = folderWith({ 'config.json': JSON.stringify(config) })
  return { ...newHelmHome(), DOCKER_CONFIG: folderWith(), HELM_REGISTRY_CONFIG: `${folder}/config.json` }
}
const stateOf = env => [env.HELM_REGISTRY_CONFIG, env.HELM_CONFIG_HOME].map(file => contentsOf(path.dirname(file)))

/** The + makes helm print its longest notice. */
const VERSION = '1.0.0+build'
const PAINT = configMap('paint', 'colour: {{ .Values.colour | default "white" }}')
async function push(host, ...flags) {
  const cwd = folderWith(chartFiles({ 'paint.yaml': PAINT }, { version: VERSION }))
  await helm(['package', 'chart'], { cwd })
  await helm(['push', `paint-${VERSION}.tgz`, `oci://${host}/shop`, ...flags], { cwd, env: newHome() })
  return { chart_ref: `oci://${host}/shop/paint`, chart_version: VERSION }
}

/** As helm 4.2.1 and later: what the registry client says comes first on stdout. */
const LATER_HELM = `#!/bin/sh
out=$(mktemp) err=$(mktemp)
'${helmBinary}' "$@" >"$out" 2>"$err"
status=$?
notice='^(Pulled: |Digest: |$|OCI artifact|storing semantic|an underscore|a plus)|contains an underscore'
grep -E "$notice" "$err"
grep -Ev "$notice" "$err" >&2
cat "$out"
rm "$out" "$err"
exit $status
`

t.test('a registry with no login', needsRegistry, async t => {
  const chart = { ...(await push(await startRegistry(), '--plain-http')), plain_http: true }
  const later = `${folderWith({ helm: LATER_HELM })}/helm`
  const manifest = `---\n# Source: paint/templates/paint.yaml\n${configMap('paint', 'colour: white')}`

  for (const [title, binary_path] of Object.entries({ 'this helm': helmBinary, 'helm 4.2.1': later })) {
    await t.test(title, async t => {
      const [options, space] = [{ env: newHome(), cwd: folderWith() }, await newNamespace()]
      const args = { ...chart, binary_path }
      const { stdout, stderr } = await call('helm_template', args, options)
      t.equal(stdout.trimEnd(), manifest.trimEnd())
      matches(t, stderr, /^Pulled: .*\nDigest: [^]*pulling from a registry.\n$/)
      const release = { ...args, name: 'paint', namespace: space.name, values: { colour: 'red' } }
      matches(t, (await converges(t, 'helm', release, options)).stdout, /^Release "paint" does not exist/)
      t.equal((await space.get('configmaps', 'paint')).data.colour, 'red')
      await converges(t, 'helm_pull', { ...args, destination: '.', untar_chart: true }, options)
      t.equal(fs.readFileSync(`${options.cwd}/paint/templates/paint.yaml`, 'utf8'), PAINT)
    })
  }

  const shown = ['show', 'chart', chart.chart_ref, `--version=${VERSION}`, '--plain-http']
  const { stdout } = await execa(later, shown, { env: { ...cleanEnv, ...newHome() }, extendEnv: false })
  matches(t, stdout, /^Pulled: .*\nDigest: .*\n.* contains an underscore.\n\nOCI/, 'the stand-in prints them on stdout')
})

t.test('a registry with a login', needsRegistry, async t => {
  const certificate = await newCertificate()
  const host = await startRegistry({ users: USERS, certificate })
  const chart = await push(host, `--ca-file=${certificate.cert}`, '--username=ali', `--password=${USERS.ali}`)
  const trusting = config => ({ ...newHome(config), SSL_CERT_FILE: certificate.cert })

  t.test('helm_registry_auth changes only what differs', async t => {
    const [env, { binary_path, argv }] = [newHome(), watchedHelm()]
    const args = { binary_path, host, ca_file: certificate.cert, ...ALI }
    const run = (changes, check = false) => call('helm_registry_auth', { ...args, ...changes }, { env, check })
    const render = () => call('helm_template', { ...chart, insecure_registry: true }, { env })
    const empty = stateOf(env)
    matches(t, await run({}, true), { changed: true })
    matches(t, await run({ password: 'wrong one' }, true), { changed: true, warnings: [/401/] })
    matches(t, await run({ password: 'wrong one' }), { failed: true, msg: /401/ })
    t.strictSame(stateOf(env), empty)
    matches(t, await render(), { failed: true })

    await converges(t, 'kubernetes.core.helm_registry_auth', args, { env })
    matches(t, (await render()).stdout, /^---/)
    const loggedIn = stateOf(env)
    matches(t, await run({ host: `oci://${host}/shop`, password: `${USERS.ali}\n` }), { changed: false, rc: 0 })
    t.strictSame(stateOf(env), loggedIn)
    await converges(t, 'helm_registry_auth', { ...args, username: 'bo', password: USERS.bo }, { env })
    await converges(t, 'helm_registry_auth', { registry_url: `https://${host}`, state: 'absent' }, { env })
    matches(t, await render(), { failed: true })
    t.strictSame(Object.keys(JSON.parse(fs.readFileSync(env.HELM_REGISTRY_CONFIG, 'utf8')).auths), ['other.example'])
    lacks(t, argv(), /sesame|ss:word|wrong one/)
    matches(t, await call('helm_registry_auth', { host }, { env }), { failed: true, msg: /give username and password/ })
  })

  t.test('also where a credential helper holds the login', async t => {
    const helper = `#!/bin/sh
case $1 in
  store) cat >"$0.json" ;;
  erase) rm "$0.json" ;;
  get) cat "$0.json" 2>/dev/null || { echo 'credentials not found in native keychain'; exit 1; } ;;
esac`
    const folder = folderWith({ 'docker-credential-drawer': helper })
    const env = { ...trusting({ credsStore: 'drawer' }), PATH: `${folder}:${process.env.PATH}` }
    await converges(t, 'helm_registry_auth', { host, ...ALI }, { env })
    contains(t, fs.readFileSync(`${folder}/docker-credential-drawer.json`, 'utf8'), USERS.ali)
    await converges(t, 'helm_registry_auth', { host, state: 'absent' }, { env })
  })

  t.test('a checked play installs with the login that it would make', async t => {
    const [env, { name }] = [trusting(), await newNamespace()]
    const tasks = onLocalhost(`
- helm_registry_auth: ${JSON.stringify({ host, ...ALI })}
- helm: ${JSON.stringify({ name: 'paint', namespace: name, ...chart })}
- release: {name: other, namespace: ${(await newNamespace()).name}, engine: helm, src: "${chart.chart_ref}", chart_version: ${VERSION}}`)
    const run = async (...args) => {
      const { status, recap, output } = await play(tasks, { args, env: { ...env, KUBECONFIG: kubeconfig } })
      return status ? output : recap.localhost
    }
    const before = fs.readFileSync(env.HELM_REGISTRY_CONFIG, 'utf8')
    t.strictSame(await run('--check'), { ok: 3, changed: 3 })
    t.equal(fs.readFileSync(env.HELM_REGISTRY_CONFIG, 'utf8'), before)
    t.strictSame([await run(), await run()], [{ ok: 3, changed: 3 }, { ok: 3 }])
  })

  t.test('helm_pull takes a login of its own', async t => {
    const [options, { binary_path, argv }] = [{ env: newHome(), cwd: folderWith() }, watchedHelm()]
    const args = { ...chart, binary_path, destination: '.', chart_ca_cert: certificate.cert }
    matches(t, await call('helm_pull', args, options), { failed: true })
    await converges(t, 'helm_pull', { ...args, ...ALI }, options)
    matches(t, fs.readdirSync(options.cwd), [/^paint-1.0.0.build.tgz$/])
    lacks(t, argv(), /sesame|\bali\b/)
  })
})
