// The manual's JavaScript examples. package.test.ts runs the API's.
import { build } from 'esbuild'
import t from 'tap'
import { registry } from '../../modules/index.js'
import { matches } from '../support/assertions.js'
import { converges, newNamespace, relay, uniqueName } from '../support/cluster.js'
import { folderWith, onLocalhost, recapOf, root, trueup } from '../support/command.js'
import { blocksOf, tsc } from '../support/docs.js'

t.test("CONTRIBUTING's module takes ten lines, has sound types and converges", async t => {
  const [source] = blocksOf('CONTRIBUTING.md', 'ts')
  t.ok(source.trim().split('\n').length <= 10)

  const types = { typeRoots: [`${root}/node_modules/@types`] }
  const folder = folderWith({
    'example.mts': source.replace('../../src', `${root}/dist/types/src`),
    'tsconfig.json': JSON.stringify({ extends: `${root}/tsconfig.json`, compilerOptions: types, include: ['*.mts'] }),
  })
  matches(t, await tsc([], folder), { exitCode: 0, all: '' })

  const outfile = `${folder}/example.mjs`
  const stdin = { contents: source, loader: 'ts', resolveDir: `${root}/modules/kubernetes` }
  await build({ stdin, outfile, bundle: true, platform: 'node', format: 'esm' })
  const { default: module } = await import(outfile)
  registry.add({ name: module.name, aliases: [], load: async () => module })
  await converges(t, 'k8s_namespace', { name: uniqueName() })
})

t.test("the users' plugins are forecast, run, and then change nothing", async t => {
  const sources = ['docs/plugins.md', 'docs/api.md'].flatMap(page => blocksOf(page, 'js'))
  const { name, get } = await newNamespace()
  const cwd = folderWith({
    ...Object.fromEntries(sources.map(source => [/^\/\/ (\S+\.js)/.exec(source)[1], source])),
    'play.yml': onLocalhost(`
- marker: {path: done}
- oc_process: {namespace: ${name}, src: '${root}/playbooks/files/shop-template.yml', params: {REPLICAS: 2}}
- pod_quota: {namespace: ${name}, spare: '{{ 3 | replicas(spare=2) }}'}`),
  })
  const run = async (...flags) => {
    const { stdout, all } = await trueup(['play', 'play.yml', ...flags], { cwd, env: { KUBECONFIG: relay.kubeconfig } })
    return recapOf(stdout).localhost ?? all
  }
  t.strictSame(
    [await run('--check'), await run(), await run()],
    [{ ok: 3, changed: 3 }, { ok: 3, changed: 3 }, { ok: 3 }],
  )
  t.equal((await get('resourcequotas', 'pods')).spec.hard.pods, '7')
})
