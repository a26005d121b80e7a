import fs from 'node:fs'
import t from 'tap'
import { encryptVault } from '../../src/playbook/vault.js'
import { contains, lacks } from '../support/assertions.js'
import { newNamespace, relay } from '../support/cluster.js'
import { onLocalhost, play } from '../support/command.js'
import { chartFiles, newHelmHome } from '../support/helm.js'
import { configMap } from '../support/objects.js'

const ns = await newNamespace()
const settings = configMap('admin-settings', { user: 'admin', url: 'db://shop-db', role: 'cluster-admin' })
const TASKS = [
  { k8s: { namespace: ns.name, definition: settings } },
  { k8s: { kind: 'ConfigMap', namespace: 'shop-db', name: 'admin' } },
  { oc_obj: { kind: 'shop-db', state: 'list', namespace: ns.name } },
  { release: { name: 'app', namespace: ns.name, src: 'app' } },
  { helm_template: { chart_ref: './chart', values: { word: 'shop-db' } } },
  { command: 'shop-db admin', check_mode: false },
  { copy: { content: 'user=admin\nhost=shop-db\n', dest: 'settings' } },
  { set_fact: { title: '{{ ansible_play_name }}' } },
]
const playbook = onLocalhost(
  [
    ...TASKS.map((task, n) => ({ ...task, register: `r${n}`, ignore_errors: true })),
    {
      copy: { content: `{{ [${TASKS.map((_, n) => `r${n}`).join()}] | to_json }}`, dest: 'results' },
      check_mode: false,
      diff: false,
    },
  ]
    .map(task => `- ${JSON.stringify(task)}`)
    .join('\n'),
  'name: Set up shop-db',
)
const files = {
  password: 'one',
  'vault.yml': encryptVault(Buffer.from('user: admin\nhost: shop-db\nword: not found'), 'one'),
  settings: 'user=root\nhost=old-db\n',
  'app/all.json': JSON.stringify(configMap('shop-db')),
  ...chartFiles({ 'a.yaml': '{{ fail .Values.word }}' }),
}

/** They differ from one run to the next. */
const VOLATILE = /"(uid|time|creationTimestamp)": "[^"]*"|trueup-[\w-]+|\d{4}-\d\d-\d\dT[\d:.]+Z/g

async function run(...args) {
  const env = { ...newHelmHome(), KUBECONFIG: relay.kubeconfig }
  const { output, cwd } = await play(playbook, { files, env, args: ['--check', '--diff', ...args] })
  return { output, results: fs.readFileSync(`${cwd}/results`, 'utf8').replace(VOLATILE, '') }
}

t.test('an unrelated vault changes no registered result, and hides no grant', async t => {
  const without = await run()
  const { output, results } = await run('-e', '@vault.yml', '--vault-password-file', 'password')
  t.equal(results, without.results)
  lacks(t, results, /\*{8}|hidden/)
  contains(t, output, 'url: db://********', 'the vault was read')
  contains(t, output, 'role: cluster-admin')
})
