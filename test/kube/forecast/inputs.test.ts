import t from 'tap'
import { contains, matches } from '../../support/assertions.js'
import { kubeconfig, newNamespace } from '../../support/cluster.js'
import { onLocalhost, play } from '../../support/command.js'
import { chartFiles, newHelmHome } from '../../support/helm.js'
import { configMap, service } from '../../support/objects.js'
import { resultsOf, tasksOf } from '../../support/results.js'

const { name: namespace } = await newNamespace()
const env = { KUBECONFIG: kubeconfig, ...newHelmHome() }
const manifest = word => JSON.stringify(configMap('app', { word }))

async function check(tasks, files = { 'app.yml': manifest('old') }) {
  const args = ['--check', '--diff', '--output', 'json']
  return resultsOf(await play(onLocalhost(tasksOf(tasks)), { args, files, env }))
}
const fromFile = { k8s: { namespace, src: 'app.yml' } }
const inline = word => ({ k8s: { namespace, definition: configMap('inline', { word }) } })

t.test("a cluster task's grade is no higher than its inputs'", async t => {
  const edit = { replace: { path: 'app.yml', regexp: 'old', replace: 'new' } }
  const rows = [
    ['verified', edit, fromFile],
    ['verified', { shell: 'cat app.yml | grep old 2>&1' }, fromFile],
    ['verified', { command: 'git describe', changed_when: false }, fromFile],
    ['verified', { command: { cmd: 'make', creates: 'other' } }, fromFile],
    ['verified', { command: 'make' }, inline('a')],
    ['verified', { command: 'rm app.yml' }, { copy: { dest: 'app.yml', content: manifest('new') } }, fromFile],
    ['estimated', { command: 'make' }, fromFile],
    ['estimated', { command: 'kubectl delete configmap inline' }, inline('a')],
    ['unknown', { command: 'sed -i s/old/new/ app.yml' }, fromFile],
    ['unknown', { shell: 'echo >>app.yml', changed_when: false }, edit, fromFile],
    ['unknown', { command: 'make' }, { k8s: { namespace, src: 'build/app.yml' } }],
    ['unknown', { command: 'date', register: 'day' }, { set_fact: { w: '{{ day.stdout }}' } }, inline('{{ w }}')],
    ['unknown', edit, inline("{{ lookup('pipe', 'cksum app.yml') }}")],
  ]
  for (const [grade, ...tasks] of rows) {
    const { status, result } = (await check(tasks)).at(-1)
    t.strictSame([status, result.forecast], ['changed', grade], JSON.stringify(tasks))
  }
  t.equal((await check([{ file: { path: 'app.yml', state: 'absent' } }, fromFile])).at(-1).status, 'failed')
})

t.test('charts and kustomizations are read as they would be', async t => {
  const files = {
    ...chartFiles({ 'app.yaml': manifest('old') }),
    'base/app.yaml': manifest('old'),
    'base/kustomization.yaml': 'resources: [app.yaml]',
  }
  const edits = ['chart/templates', 'base'].map(folder => ({
    replace: { path: `${folder}/app.yaml`, regexp: 'old', replace: 'edited' },
  }))
  const overlay = [
    { file: { path: 'overlay', state: 'directory' } },
    { copy: { dest: 'overlay/kustomization.yaml', content: 'resources: [../base]' } },
  ]
  const readers = [
    { helm_template: { chart_ref: './chart' } },
    { helm: { name: 'a', namespace, chart_ref: './chart' } },
    { debug: { msg: "{{ lookup('kustomize', dir='overlay') }}" } },
    { release: { name: 'b', namespace, src: 'chart', engine: 'helm' } },
    { release: { name: 'c', namespace, src: 'overlay', engine: 'kustomize' } },
  ]
  for (const reader of readers) {
    const { status, result } = (await check([...edits, ...overlay, reader], files)).at(-1)
    t.not(status, 'failed', result.msg)
    matches(t, JSON.stringify(result), /edited/, Object.keys(reader)[0])
  }
})

t.test('no diff shows an address that a dry run allocated', async t => {
  const web = { namespace, name: 'web' }
  const object = { ...web, kind: 'Service' }
  const results = await check([
    { oc_service: { ...web, ports: [{ name: 'a', port: 80 }], service_type: 'NodePort' } },
    { oc_label: { ...object, state: 'add', labels: [{ key: 'a', value: 'b' }] } },
    { oc_edit: { ...object, content: { 'spec.sessionAffinity': 'ClientIP' } } },
    { k8s_json_patch: { ...object, patch: [{ op: 'add', path: '/spec/selector', value: { a: 'b' } }] } },
    { k8s: { ...object, state: 'absent' } },
    { k8s: { namespace, definition: service('headless', { clusterIP: 'None' }) } },
  ])
  t.strictSame(
    results.map(({ status }) => status),
    Array(6).fill('changed'),
  )
  const diffs = results.map(({ result }) => JSON.stringify(result.diff))
  contains(t, diffs.pop(), '"clusterIP":"None"', 'an address that was asked for is shown')
  for (const diff of diffs)
    t.strictSame(
      diff.match(/"(clusterIPs?|nodePort|ports)"/g).filter(key => key !== '"ports"'),
      [],
    )
})
