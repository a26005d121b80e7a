// The manual's YAML examples.
import fs from 'node:fs'
import t from 'tap'
import { newNamespace, relay, storedBy } from '../support/cluster.js'
import { folderWith, play, recapOf, trueup } from '../support/command.js'
import { startCompute } from '../support/compute/compute.js'
import { asPlaybook, blocksOf, pages, read } from '../support/docs.js'
import { chartFiles, configMap, helm, newHelmHome } from '../support/helm.js'
import { newNode } from '../support/workloads/nodes.js'
import { newCertificate } from '../support/servers/certificate.js'
import { direct, serve } from '../support/servers/web.js'

t.test("every example loads, the module reference's included", async t => {
  const examples = pages.flatMap(page => blocksOf(page, 'yaml')).filter(yaml => /^- /m.test(yaml))
  const files = { 'setup.yml': '- ping:', 'roles/web/tasks/main.yml': '- ping:' }
  const { status, output } = await play(examples.map(asPlaybook).join('\n'), { files, args: ['--syntax-check'] })
  t.ok(examples.length > pages.length)
  t.equal(status, 0, 'no fault', { output })
})

const shipped = name => read(`playbooks/files/${name}`)
const template = { 'shop-template.yml': shipped('shop-template.yml') }
const deployment = shipped('ledger/web.yml').replace(/\{\{ [\w.]+ \}\}/g, 'web')

async function chartRepository() {
  const cwd = folderWith(chartFiles({ 'c.yaml': configMap('web', 'n: "{{ .Values.replicas }}"') }, { name: 'web' }))
  await helm(['package', 'chart'], { cwd })
  await helm(['repo', 'index', '.'], { cwd })
  const route = file => [`/${file}`, [200, {}, fs.readFileSync(`${cwd}/${file}`)]]
  return (await serve(Object.fromEntries(['index.yaml', 'web-1.0.0.tgz'].map(route)))).url
}

/** By page and position: what the example takes for granted, and how many of its tasks change something. */
const SETTINGS = {
  'blueprints 0': () => ({
    files: Object.fromEntries(['shop/blueprint.yaml', 'shop/queue.yaml.j2'].map(name => [name, shipped(name)])),
    args: ['-e', 'vault_queue_password=sesame'],
  }),
  'connecting 1': (_, { name }) => ({
    files: {
      'overlays/prod/kustomization.yaml': `namespace: ${name}\nresources: [c.yaml]`,
      'overlays/prod/c.yaml': configMap('c', 'a: b'),
    },
  }),
  'gcp 0': async t => {
    const { key, env, project } = await startCompute(t)
    return { files: { 'key.json': JSON.stringify(key) }, env, swap: ['my-project', project], changes: 4 }
  },
  'helm 0': async () => ({
    files: { 'production.yml': 'replicas: 1' },
    env: newHelmHome(),
    swap: ['https://charts.example', await chartRepository()],
    changes: 2,
  }),
  'kubernetes 0': () => ({ files: { 'shop.yml.j2': configMap('c', 'a: "{{ 1 + 1 }}"') } }),
  'kubernetes 1': (_, { name }) => ({
    files: { 'web.yml': deployment.replace('metadata:', `$&\n  namespace: ${name}`) },
  }),
  'openshift 1': () => ({ files: template }),
  'openshift 2': async (_, namespace) => {
    await namespace.create('services', { metadata: { name: 'web' }, spec: { ports: [{ port: 80 }] } })
    const { tls } = await newCertificate()
    return { files: { 'shop.crt': tls.cert, 'shop.key': tls.key } }
  },
  'openshift 0': () => ({ files: template }),
  'releases 0': () => ({ files: { 'shop/c.yml': configMap('c', 'image: "{{ image }}"') } }),
  'workloads 0': async t => ({ swap: ['worker-1', (await newNode(t)).name] }),
}

for (const [example, prepare] of Object.entries(SETTINGS)) {
  t.test(`${example} is forecast, runs, and then changes nothing`, async t => {
    const [page, position] = example.split(' ')
    const namespace = await newNamespace()
    const { files, env, args = [], swap = ['', ''], changes = 1 } = await prepare(t, namespace)
    const yaml = blocksOf(`docs/${page}.md`, 'yaml')
      [position].replace(/(?<=namespace(_target)?: |resource_name=')shop/g, namespace.name)
      .replace(...swap)
    const cwd = folderWith({ ...files, 'play.yml': asPlaybook(yaml) })
    const options = { cwd, env: { ...direct, ...env, KUBECONFIG: relay.kubeconfig } }
    const run = (...flags) => trueup(['play', 'play.yml', ...args, ...flags], options)
    const { result: check, writes } = await storedBy(() => run('--check'))
    t.strictSame(writes, [])
    const runs = [check, await run(), await run()]
    t.strictSame(
      runs.map(({ exitCode, stdout, all }) => (exitCode ? all : (recapOf(stdout).localhost.changed ?? 0))),
      [changes, changes, 0],
    )
  })
}
