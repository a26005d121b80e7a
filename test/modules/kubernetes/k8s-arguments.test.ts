import t from 'tap'
import { matches } from '../../support/assertions.js'
import { call, converges, isUnchanged, kubeconfig, newNamespace, relay } from '../../support/cluster.js'
import { folderWith, onLocalhost, play } from '../../support/command.js'
import { configMap, deployment } from '../../support/objects.js'

const ns = await newNamespace()
const args = (definition, rest) => ({ namespace: ns.name, definition, ...rest })
const put = (definition, rest, options) => call('k8s', args(definition, rest), options)
const namesIn = ({ result }) => result.results.map(each => each.result.metadata.name)
const yamlOf = name =>
  `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  text: |\n    one\n    two\n`

t.test('src is a folder in order of name, whatever its line endings, or a URL', async t => {
  const cwd = folderWith({
    'all/2.JSON': JSON.stringify(configMap('second')),
    'all/1.yaml': `\uFEFF---\n${yamlOf('first')}---\n`.replaceAll('\n', '\r\n'),
    'all/notes.txt': 'not a manifest',
  })
  const run = await converges(t, 'k8s', { namespace: ns.name, src: 'all' }, { cwd })
  t.strictSame(namesIn(run), ['first', 'second'])
  await isUnchanged(t, 'k8s', args(yamlOf('first')))

  relay.intercept = ({ url }) => (url === '/app.json' ? { status: 200, body: configMap('fetched') } : undefined)
  await converges(t, 'k8s', { namespace: ns.name, src: `${relay.url}/app.json` })
})

t.test('a faulty manifest stops the task before its first write', async t => {
  const faults = [
    ['a: [', /all\.yml/],
    ['metadata: {name: x}', /no kind/],
    ['words', /lone string/],
    ['{kind: ConfigMap, metadata: oops}', /metadata .* must be a mapping/],
  ]
  for (const [fault, msg] of faults) {
    const cwd = folderWith({ 'all.yml': `${yamlOf('early')}---\n${fault}` })
    matches(t, await call('k8s', { namespace: ns.name, src: 'all.yml' }, { cwd }), {
      failed: true,
      changed: false,
      msg,
    })
  }
  t.equal(await ns.get('configmaps', 'early'), undefined)
})

t.test('template takes names and mappings with their own delimiters', async t => {
  const template = ['a.j2', { path: 'b.j2', variable_start_string: '[[', variable_end_string: ']]' }, 'off.j2']
  const files = {
    'templates/a.j2': yamlOf('{{ word }}-a'),
    'templates/b.j2': yamlOf('[[ word ]]-b'),
    'templates/off.j2': '{% if false %}kind: Secret{% endif %}',
  }
  const task = { k8s: { namespace: ns.name, template }, vars: { word: 'made' } }
  const { recap } = await play(onLocalhost(`- ${JSON.stringify(task)}\n`.repeat(2)), {
    files,
    env: { KUBECONFIG: kubeconfig },
  })
  t.strictSame(recap.localhost, { ok: 2, changed: 1 })
  for (const name of ['made-a', 'made-b']) t.ok(await ns.get('configmaps', name))
  matches(t, await call('k8s_service', { template: 'a.j2' }), {
    failed: true,
    msg: /only a supported parameter for k8s/,
  })
})

t.test('append_hash names an object after its content, and generate_name makes one more', async t => {
  const hashed = async colour =>
    (await converges(t, 'k8s', args(configMap('h', { colour }), { append_hash: true }))).result.metadata.name
  const names = [await hashed('red'), await hashed('blue')]
  t.equal(new Set(names).size, 2)
  await converges(t, 'k8s', args(configMap('h'), { append_hash: true, state: 'absent' }))
  t.strictSame(await Promise.all(names.map(async name => Boolean(await ns.get('configmaps', name)))), [false, true])

  for (const rest of [{}, { apply: true }, { force: true }]) {
    const made = await call('k8s', { namespace: ns.name, kind: 'ConfigMap', generate_name: 'more-', ...rest })
    matches(t, made, { changed: true, result: { metadata: { name: /^more-\w{5}$/ } } })
  }
})

t.test('delete_all empties one namespace of one kind, and never follows from an empty name or definition', async t => {
  const other = await newNamespace()
  const all = { kind: 'Deployment', api_version: 'apps/v1', state: 'absent', delete_all: true }
  await call('k8s', { namespace: other.name, definition: [deployment('a'), deployment('b')] })
  await put(deployment('spared'))
  for (const empty of [{ definition: '' }, { definition: [] }, { definition: {} }, { name: '' }, { src: '' }])
    await isUnchanged(t, 'k8s', { ...all, namespace: other.name, ...empty })
  matches(t, await call('k8s', all, { check: true }), { failed: true, msg: /Namespace is required/ })
  await converges(t, 'k8s', { ...all, namespace: other.name })
  t.strictSame((await other.get('deployments')).items, [])
  t.ok(await ns.get('deployments', 'spared'))
})

t.test('delete_options reach the server', async t => {
  const { uid } = (await put(configMap('guarded'))).result.metadata
  const remove = preconditions => args(configMap('guarded'), { state: 'absent', delete_options: { preconditions } })
  for (const check of [true, false])
    matches(t, await call('k8s', remove({ uid: 'another' }), { check }), { failed: true, status: 409 })
  await converges(t, 'k8s', remove({ uid }))
})

t.test('continue_on_error goes on past any one object', async t => {
  const objects = [configMap('Bad'), { kind: 'Nonesuch', metadata: { name: 'x' } }, configMap('after')]
  matches(t, await put(objects, { continue_on_error: true }), {
    failed: undefined,
    changed: true,
    result: { results: [{ error: { status: 422 } }, { error: { msg: /Nonesuch/ } }, { changed: true }] },
  })
})

t.test('validate turns an unknown field from a warning into a failure', async t => {
  const odd = { ...configMap('odd'), extra: 1 }
  for (const check of [true, false])
    matches(t, await put(odd, { validate: { fail_on_error: true } }, { check }), {
      failed: true,
      msg: /unknown field "extra"/,
    })
  matches(t, await put(odd, { validate: { fail_on_error: true, strict: false } }), {
    changed: true,
    warnings: [/"extra"/],
  })
  for (const rest of [{}, { apply: true }, { force: true }])
    matches(t, await put(odd, { validate: { fail_on_error: true }, ...rest }), { failed: true, msg: /"extra"/ })
})

t.test('merge_type decides whether a list is merged or replaced', async t => {
  const withEnv = (...env) => deployment('merged', { env })
  const envOf = ({ result }) => result.spec.template.spec.containers[0].env.map(each => each.name)
  await put(withEnv({ name: 'A', value: '1' }))
  t.strictSame(envOf(await put(withEnv({ name: 'B', value: '1' }))), ['B', 'A'])
  t.strictSame(envOf(await put(withEnv({ name: 'B', value: '1' }), { merge_type: 'merge' })), ['B'])
})

t.test('server_side_apply takes a field from another owner only when told to', async t => {
  const as = (field_manager, colour, force_conflicts) =>
    args(configMap('owned', { colour }), { apply: true, server_side_apply: { field_manager, force_conflicts } })
  await converges(t, 'k8s', as('one', 'red'))
  await converges(t, 'k8s', as('two', 'red'))
  matches(t, await call('k8s', as('two', 'blue')), { failed: true, status: 409, msg: /force_conflicts/ })
  await converges(t, 'k8s', as('two', 'blue', true))
})

t.test('state: patched never recreates an object from its patch', async t => {
  await put({ ...configMap('frozen', { a: '1', b: '2' }), immutable: true })
  const result = await put(configMap('frozen', { a: '3' }), { state: 'patched', recreate: true })
  matches(t, result, { failed: true, changed: false, msg: /immutable.*state: present/ })
  t.strictSame((await ns.get('configmaps', 'frozen')).data, { a: '1', b: '2' })
})
