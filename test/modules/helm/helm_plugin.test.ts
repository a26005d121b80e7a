import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { call, converges } from '../../support/cluster.js'
import { folderWith, onLocalhost, play } from '../../support/command.js'
import { contentsOf, helm, isHelmFour, newHelmHome, watchedHelm } from '../../support/helm.js'
import { serve } from '../../support/servers/web.js'

const pluginYaml = (version, more = '') =>
  `name: greet\nversion: ${version}\nusage: Greets\ndescription: |\n  Says hello.\n  At length.\ncommand: echo hello\n${more}`
const GIT = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_TERMINAL_PROMPT: '0' }
const newHome = () => ({ ...newHelmHome(), ...GIT })
const stateOf = env => contentsOf(path.dirname(env.HELM_DATA_HOME))
const versionsIn = async env => (await call('helm_plugin_info', {}, { env })).plugin_list.map(each => each.version)

/** Serves a folder's files, under /private only to ali. */
async function publish(folder) {
  const route = ({ url, headers }) => {
    if (url.startsWith('/private') && headers.authorization !== `Basic ${btoa('ali:sesame')}`)
      return [401, { 'www-authenticate': 'Basic' }, '']
    const file = path.join(folder, url.replace(/^\/private|\?.*/g, ''))
    const type = file.endsWith('.tgz') ? { 'content-type': 'application/gzip' } : {}
    return fs.statSync(file, { throwIfNoEntry: false })?.isFile() ? [200, type, fs.readFileSync(file)] : [404, {}, '']
  }
  const { url } = await serve(new Proxy({}, { get: () => route }))
  return { url, withLogin: `${url.replace('//', '//ali:sesame@')}/private` }
}

async function newRepository() {
  const cwd = folderWith()
  const git = (...args) =>
    execa('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd, env: GIT })
  const release = async version => {
    fs.writeFileSync(`${cwd}/plugin.yaml`, pluginYaml(version))
    for (const args of [
      ['add', 'plugin.yaml'],
      ['commit', '-m', version],
      ['tag', `v${version}`],
      ['update-server-info'],
    ])
      await git(...args)
  }
  await git('init')
  await release('1.0.0')
  fs.symlinkSync('.git', `${cwd}/helm-greet.git`)
  return { release, ...(await publish(cwd)) }
}

t.test('a plugin in a folder is installed, listed and uninstalled', async t => {
  const hook = 'hooks: {install: touch "$HELM_PLUGIN_DIR/built"}'
  const cwd = folderWith({
    'helm-greet/plugin.yaml': pluginYaml('1.0.0', hook),
    'copy/plugin.yaml': pluginYaml('2.0.0'),
  })
  const options = { cwd, env: newHome() }
  matches(t, await call('helm_plugin', { plugin_path: 'helm-greet' }, { ...options, check: true }), { changed: true })
  t.strictSame([stateOf(options.env), fs.readdirSync(`${cwd}/helm-greet`)], [[], ['plugin.yaml']])
  await converges(t, 'kubernetes.core.helm_plugin', { plugin_path: 'helm-greet' }, options)
  t.equal((await helm(['greet'], options)).stdout, 'hello')
  matches(t, await call('helm_plugin', { plugin_path: 'copy' }, options), {
    changed: false,
    msg: 'Plugin already exists',
  })

  const info = args => call('kubernetes.core.helm_plugin_info', args, { ...options, check: true })
  const { changed, plugin_list } = await info({ plugin_name: 'greet' })
  t.strictSame([changed, plugin_list.length], [false, 1])
  matches(t, plugin_list[0], { name: 'greet', version: '1.0.0', description: 'Says hello.' })
  t.strictSame((await info({ plugin_name: 'other' })).plugin_list, [])

  await converges(t, 'helm_plugin', { plugin_name: 'greet', state: 'absent' }, options)
  t.strictSame([await versionsIn(options.env), fs.readdirSync(`${cwd}/helm-greet`)], [[], ['built', 'plugin.yaml']])
  matches(t, await call('helm_plugin', { plugin_name: 'greet', state: 'latest' }, options), {
    changed: false,
    msg: 'Plugin not found',
  })
  matches(t, await call('helm_plugin', { state: 'absent' }, options), { failed: true, msg: /missing: plugin_name/ })
})

t.test('a failed install does not pass for the plugin', async t => {
  const options = {
    cwd: folderWith({ 'greet/plugin.yaml': pluginYaml('1.0.0', 'hooks: {install: exit 3}') }),
    env: newHome(),
  }
  for (const _ of [1, 2])
    matches(t, await call('helm_plugin', { plugin_path: 'greet' }, options), { failed: true, msg: /hook/ })
  t.ok(fs.existsSync(`${options.cwd}/greet/plugin.yaml`))
})

t.test('a plugin from git is updated only when there is a new commit, with its login out of argv', async t => {
  const [{ url, withLogin, release }, { binary_path, argv }] = [await newRepository(), watchedHelm()]
  const [env, pinned] = [newHome(), newHome()]
  const installed = await converges(
    t,
    'helm_plugin',
    { binary_path, plugin_path: `${withLogin}/helm-greet.git` },
    { env },
  )
  const latest = { binary_path, plugin_name: 'greet', state: 'latest' }
  await release('2.0.0')
  const before = stateOf(env)
  matches(t, await call('helm_plugin', latest, { env, check: true }), { changed: true })
  t.strictSame(stateOf(env), before)
  await converges(t, 'helm_plugin', latest, { env })

  await converges(t, 'helm_plugin', { plugin_path: `${url}/helm-greet.git`, plugin_version: 'v1.0.0' }, { env: pinned })
  for (const check of [true, false])
    matches(t, await call('helm_plugin', latest, { env: pinned, check }), { changed: false, rc: 0 })
  t.strictSame([await versionsIn(env), await versionsIn(pinned)], [['2.0.0'], ['1.0.0']])
  lacks(t, argv() + JSON.stringify(installed), 'sesame')
})

t.test('a plugin from an archive', async t => {
  const cwd = folderWith({ 'plugin.yaml': pluginYaml('1.0.0') })
  await execa('tar', ['-czf', 'greet-1.0.0.tgz', 'plugin.yaml'], { cwd })
  const [{ url, withLogin }, { binary_path, argv }] = [await publish(cwd), watchedHelm()]
  for (const base of [url, withLogin]) {
    const env = newHome()
    const { warnings = [] } = await converges(
      t,
      'helm_plugin',
      { binary_path, plugin_path: `${base}/greet-1.0.0.tgz` },
      { env },
    )
    t.strictSame([await versionsIn(env), warnings.some(text => text.includes('not signed'))], [['1.0.0'], isHelmFour])
  }
  lacks(t, argv(), 'sesame')

  t.test(
    'is refused if its signature is bad, or is demanded and missing',
    { skip: !isHelmFour && 'needs helm 4' },
    async t => {
      const env = newHome()
      const run = args => call('helm_plugin', { plugin_path: `${url}/greet-1.0.0.tgz`, ...args }, { env })
      matches(t, await run({ verify: true }), { failed: true, msg: /no provenance file/ })
      fs.writeFileSync(`${cwd}/greet-1.0.0.tgz.prov`, 'not a signature')
      matches(t, await run({}), { failed: true, msg: /verification failed/ })
      matches(t, await run({ verify: false }), { changed: true })
    },
  )
})

t.test("the helm group's defaults do not reach the modules that kubernetes.core leaves out of it", async t => {
  const tasks = '- helm_plugin_info:\n- helm_registry_auth: {host: "127.0.0.1:1", state: absent}'
  const defaults = 'module_defaults: {group/kubernetes.core.helm: {kubeconfig: none, binary_path: /missing/helm}}'
  const { recap } = await play(onLocalhost(tasks, defaults), { env: newHome() })
  t.strictSame(recap, { localhost: { ok: 2 } })
})
