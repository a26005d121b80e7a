import fc from 'fast-check'
import t from 'tap'
import { programFolder } from '../../src/sandbox/folders.js'
import { api, newNamespace, relay } from '../support/cluster.js'
import { playOn, runHere } from '../support/project.js'

const PATH = `${process.env.PATH}:${programFolder(process.env)}`
const NAMES = ['a', 'b', 'c', 'd']
const configMap = (name, value) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { value } })

async function play(tasks, namespace, readsAhead = true) {
  const defaults = { k8s: { namespace } }
  const playbook = [
    { ...playOn('localhost', ...tasks), vars: { value: 'same', namespace_: namespace }, module_defaults: defaults },
  ]
  const env = { PATH, KUBECONFIG: relay.kubeconfig, TRUEUP_READ_AHEAD: String(readsAhead) }
  const { results, errors } = await runHere(JSON.stringify(playbook), { env })
  t.strictSame(errors, [])
  return results
}

async function seeded() {
  const { name: namespace } = await newNamespace()
  for (const name of NAMES) await api('POST', `/api/v1/namespaces/${namespace}/configmaps`, configMap(name, 'same'))
  return namespace
}

const name = fc.constantFrom(...NAMES)
const value = fc.oneof({ weight: 6, arbitrary: fc.constantFrom('same', '{{ value }}') }, fc.constant('other'))
const method = fc.constantFrom(
  {},
  {},
  { apply: true },
  { apply: true, server_side_apply: { field_manager: 'me', force_conflicts: true } },
)
const patch = each => `kubectl -n {{ namespace_ }} patch configmap ${each} -p '{"data": {"value": "edited"} }'`
const ensure = fc
  .tuple(name, value, method)
  .map(([each, text, how]) => ({ k8s: { definition: configMap(each, text), ...how } }))
const task = fc.oneof(
  { weight: 8, arbitrary: ensure },
  fc
    .tuple(fc.array(name, { minLength: 2, maxLength: 5 }), value)
    .map(([loop, text]) => ({ k8s: { definition: configMap('{{ item }}', text) }, loop })),
  fc
    .tuple(name, name)
    .map(names => ({ k8s: { definition: names.map((each, at) => configMap(each, at ? 'same' : 'other')) } })),
  name.map(each => ({ k8s: { kind: 'ConfigMap', name: each, state: 'absent' } })),
  name.map(each => ({ command: patch(each), failed_when: false })),
  name.map(each => ({
    set_fact: { out: `{{ lookup('pipe', edit, errors='ignore') is none }}` },
    vars: { edit: `${patch(each)} 2>&1` },
  })),
  fc.constantFrom('same', 'other').map(text => ({ set_fact: { value: text } })),
  fc.array(ensure, { minLength: 1, maxLength: 3 }).map(block => ({ block, when: "value == 'same'" })),
)

t.test('a run that reads ahead gives the same results, and leaves the same cluster, as one that does not', async t => {
  for (const tasks of fc.sample(fc.array(task, { minLength: 10, maxLength: 14 }), { seed: 22, numRuns: 6 })) {
    const outcomeOf = async readsAhead => {
      const namespace = await seeded()
      const results = await play(tasks, namespace, readsAhead)
      const { items } = await api('GET', `/api/v1/namespaces/${namespace}/configmaps`)
      const brief = result => [
        result.changed,
        result.method,
        result.result?.data,
        (result.results ?? result.result?.results)?.map(brief),
      ]
      const stored = items
        .filter(each => NAMES.includes(each.metadata.name))
        .map(each => [each.metadata.name, each.data])
      return { stored, results: results.map(({ status, result }) => [status, brief(result)]) }
    }
    const [withIt, without] = await Promise.all([outcomeOf(true), outcomeOf(false)])
    t.strictSame(withIt, without)
  }
})

t.test(
  'the next objects are asked for before the first of them has come, and nothing is asked for a skipped task',
  async t => {
    const namespace = await seeded()
    const tasks = NAMES.map(each => ({ k8s: { definition: configMap(each, 'same') }, when: each !== 'c' }))
    let onLast
    const askedForLast = new Promise(resolve => (onLast = resolve))
    relay.intercept = async ({ url }) => {
      if (url.endsWith('/configmaps/d')) onLast()
      if (url.endsWith('/configmaps/b')) await askedForLast
    }
    const results = await play(tasks, namespace)
    t.strictSame(
      results.map(({ status }) => status),
      ['ok', 'ok', 'skipped', 'ok'],
    )
    const sent = relay.requests
      .filter(({ url }) => url.includes('/configmaps/'))
      .map(({ method, url }) => `${method} ${url.split('/').at(-1)}`)
    t.strictSame(sent.sort(), ['GET a', 'GET b', 'GET d'], 'and an object that holds its patch needs no write')
  },
)
