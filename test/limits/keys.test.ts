import t from 'tap'
import { contains, matches } from '../support/assertions.js'
import { call, converges, newNamespace, relay } from '../support/cluster.js'
import { folderWith, play } from '../support/command.js'
import { render } from '../support/templating.js'

const KEYS = ['__proto__', 'constructor', 'toString', 'hasOwnProperty']
const ORDINARY = 'plainkey'

/** What `make` gives for each of the keys is what it gives for an ordinary one. */
async function isPlainData(t, name, make) {
  const expected = JSON.stringify(await make(ORDINARY))
  contains(t, expected, ORDINARY, `${name} shows the key`)
  for (const key of KEYS)
    t.equal(JSON.stringify(await make(key)), expected.replaceAll(ORDINARY, key), `${name}: ${key}`)
}

t.test('in templates', async t => {
  for (const expression of [
    "[{}.K is defined, {}['K'] is defined, ''.K is defined, [].K is defined, K is defined, 'K']",
    "{'K': {'a': 1}} | combine({'K': {'b': 2}}, recursive=true)",
    "{'K': 1} | dict2items | items2dict",
    `'{"K": {"a": 1}}' | from_json | to_nice_yaml | from_yaml | to_json`,
    "[{'K': 1}, {}] | selectattr('K', 'defined') | groupby('K')",
    "[{'a': 'K'}] | rekey_on_member('a')",
    "['K', 'K'] | community.general.counter",
    "[{'K': 1} | json_query('K'), {} | json_query('K'), 'K']",
    "['%(K)s' % {'K': 'K'}, '{K}'.format(K=1), namespace(K=2).K]",
    String.raw`'a' | regex_replace('(?P<K>a)', 'K\g<K>')`,
    "{'K': 1} | urlencode",
  ])
    await isPlainData(t, expression, key => render(`{{ ${expression.replaceAll('K', key)} }}`))

  for (const key of KEYS)
    for (const expression of ['1 | K', '1 is K', 'K()', "'a' | hash('K')", "'a' | comment('K')", "'a' | urlsplit('K')"])
      await t.rejects(
        render(`{{ ${expression.replaceAll('K', key)} }}`),
        /named|undefined|must be|unknown|there is no/i,
      )
})

const PLAYBOOK = `
- hosts: K
  gather_facts: false
  vars: {inner: {K: 1}}
  roles: [K]
  tasks:
    - {command: printenv K, environment: {K: from-env}, register: K, notify: K, tags: K}
    - ping: {data: {K: 2}}
      register: pinged
    - set_stats: {data: {K: 3}}
    - add_host: {name: other, groups: K, K: 4}
    - {ping: {K: 1}, ignore_errors: true, register: unknown}
    - debug: {msg: ["{{ K.stdout }}", "{{ inner }}", "{{ groups.K }}", "{{ hostvars.other.K }}", "{{ pinged.ping }}"]}
  handlers:
    - {name: K, debug: {msg: handled}}`

t.test('as the name of a host, group, variable, role, handler, tag or argument', t =>
  isPlainData(t, 'a play', async key => {
    const files = {
      hosts: `[${key}]\n${key} ansible_connection=local ${key}=0\n`,
      [`roles/${key}/tasks/main.yml`]: `- debug: {var: ${key}}`,
    }
    const { status, stdout } = await play(PLAYBOOK.replaceAll('K', key), { files, args: ['-i', 'hosts'] })
    t.equal(status, 0)
    return stdout.replace(/ [* ]+|\/\S*trueup-test-\w+|Origin:.*\n.*\n.*|play.yml:[\d:]+/g, ' ').replace(/\s+/g, ' ')
  }),
)

const ns = await newNamespace()
const data = Object.fromEntries(KEYS.map(key => [key, 'one']))
/** A label's name must start with a letter or digit. */
const labels = Object.fromEntries(KEYS.slice(1).map(key => [key, 'one']))
const stored = async (plural, name) => Object.entries((await ns.get(plural, name)).data ?? {}).sort(byKey)
const byKey = ([a], [b]) => a.localeCompare(b)
const entriesOf = (value, keys = KEYS) => keys.map(key => [key, value]).sort(byKey)
const mapWith = (name, value, keys = KEYS) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: ns.name, labels },
  data: Object.fromEntries(entriesOf(value, keys)),
})

for (const [name, how] of Object.entries({
  patched: {},
  applied: { apply: true },
  replaced: { force: true },
  served: { apply: true, server_side_apply: { field_manager: 'test' } },
})) {
  t.test(`in a manifest that is ${name}`, async t => {
    await converges(t, 'k8s', { definition: mapWith(name, 'one', ['a']), ...how })
    const { diff } = await converges(t, 'k8s', { definition: mapWith(name, 'two', ['a', ...KEYS]), ...how })
    t.strictSame(await stored('configmaps', name), entriesOf('two', ['a', ...KEYS]))
    for (const key of KEYS) matches(t, JSON.stringify(diff), new RegExp(`${key}"?: ?"?two`), 'the diff has it')
    if (name === 'patched') return
    await converges(t, 'k8s', { definition: mapWith(name, 'two', ['a']), ...how })
    t.strictSame(await stored('configmaps', name), [['a', 'two']])
  })
}

t.test('in a forecast, and in a registered result', async t => {
  const tasks = [
    { k8s: { definition: mapWith('forecast', 'one', ['a']) } },
    { k8s: { definition: mapWith('forecast', 'two') } },
    {
      k8s_info: { kind: 'ConfigMap', namespace: ns.name, label_selectors: ['constructor=one', '!valueOf'] },
      register: 'r',
    },
    {
      debug: {
        msg: "{{ (r.resources | selectattr('metadata.name', 'eq', 'forecast') | first).data | dictsort | join }}",
      },
    },
  ]
  const playbook = JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }])
  const { stdout } = await play(playbook, { args: ['--check'], env: { KUBECONFIG: relay.kubeconfig } })
  for (const key of KEYS) contains(t, stdout, `('${key}', 'two')`)
})

t.test('in the arguments of the oc modules', async t => {
  const where = { name: 'made', namespace: ns.name }
  await converges(t, 'oc_configmap', { ...where, from_literal: data })
  t.strictSame(await stored('configmaps', 'made'), entriesOf('one'))
  await converges(t, 'oc_edit', { ...where, kind: 'configmap', content: { 'data.__proto__': 'two' } })
  t.strictSame((await stored('configmaps', 'made'))[0], ['__proto__', 'two'])
  await converges(t, 'oc_label', {
    ...where,
    kind: 'configmap',
    state: 'add',
    labels: [{ key: 'toString', value: 'a' }],
  })
  t.strictSame((await ns.get('configmaps', 'made')).metadata.labels, { toString: 'a' })
  await converges(t, 'oc_secret', { ...where, contents: KEYS.map(path => ({ path, data: 'one' })) })
  t.strictSame(await stored('secrets', 'made'), entriesOf(btoa('one')))
})

t.test("in a template's parameters, and a release's values", async t => {
  const object = mapWith('processed', '')
  object.data = Object.fromEntries(KEYS.map(key => [key, `\${${key}} \${valueOf}`]))
  const parameters = KEYS.map(name => ({ name, value: 'default' }))
  const definition = { apiVersion: 'v1', kind: 'Template', metadata: { name: 'a' }, parameters, objects: [object] }
  for (const [value, given] of Object.entries({ default: {}, one: data })) {
    const { resources } = await call('openshift_process', { definition, parameters: given })
    t.strictSame(Object.entries(resources[0].data).sort(byKey), entriesOf(`${value} \${valueOf}`))
  }

  object.metadata.name = 'released'
  object.data = Object.fromEntries(KEYS.map(key => [key, `{{ ${key} }}`]))
  const src = folderWith({ 'map.yaml.j2': JSON.stringify(object, null, 1) })
  await converges(t, 'release', { name: 'app', namespace: ns.name, src, engine: 'jinja', values: data })
  t.strictSame(await stored('configmaps', 'released'), entriesOf('one'))
})

t.test('as a kind', async t => {
  for (const kind of KEYS)
    for (const module of ['k8s', 'oc_obj'])
      matches(t, await call(module, { kind, name: 'a', namespace: ns.name }), { failed: true, msg: new RegExp(kind) })
})
