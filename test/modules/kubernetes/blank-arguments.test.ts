import t from 'tap'
import { including, matches } from '../../support/assertions.js'
import { call, newNamespace, uniqueName } from '../../support/cluster.js'
import { KEEP_OFF, newNode } from '../../support/workloads/nodes.js'
import { deployment } from '../../support/objects.js'

const ns = await newNamespace()
const mark = uniqueName()
await ns.create('deployments', { ...deployment('web'), metadata: { name: 'web', labels: { mark } } })
const all = { api_version: 'apps/v1', kind: 'Deployment', namespace: ns.name }
const marked = { ...all, label_selectors: [`mark=${mark}`] }

const TEXTS = [null, '']
const LISTS = [null, '', [], [null], [' '], [`mark=${mark}`, null]]
const TERMS = [',', ',metadata.name!=db', 'metadata.name!=db, ']
const SOURCES = {
  name: TEXTS,
  src: TEXTS,
  resource_definition: [null, '', [], {}, [null], '---\n# none\n', { kind: 'List', items: [] }],
}

// In check mode, since other tests' objects are what a widened task would reach.
const check = (name, args) => call(name, args, { check: true })

async function refuses(t, name, args, blank) {
  const expected = { failed: true, changed: false, msg: including(`'${blank}' is blank`) }
  matches(t, await check(name, args), expected, `${name} ${blank} ${JSON.stringify(args)}`)
}

async function refusesEach(t, name, args, blanks) {
  for (const [argument, values] of Object.entries(blanks))
    for (const value of values) await refuses(t, name, { ...args, [argument]: value }, argument)
}

async function refusesBlankManifests(t, name, args) {
  await refuses(t, name, { ...args, definition: null }, 'resource_definition')
  for (const metadata of [null, {}])
    await refuses(t, name, { ...args, definition: { kind: 'Deployment', metadata } }, 'metadata')
  for (const blank of TEXTS) {
    await refuses(t, name, { ...args, name: 'db', definition: { metadata: { name: blank } } }, 'metadata.name')
    const definition = { metadata: { namespace: blank } }
    await refuses(t, name, { ...args, namespace: undefined, definition }, 'metadata.namespace')
  }
}

t.test('a blank does not widen what k8s deletes or patches', async t => {
  const absent = { ...marked, state: 'absent' }
  await refusesEach(t, 'k8s', absent, { ...SOURCES, namespace: TEXTS, template: [null] })
  await refusesBlankManifests(t, 'k8s', absent)
  const everything = { ...all, state: 'absent', delete_all: true }
  const sources = { name: [null], src: [null], resource_definition: [null], template: [null] }
  await refusesEach(t, 'k8s', everything, { ...sources, label_selectors: LISTS })

  const definition = ['web', 'db'].map(name => ({ metadata: { name, labels: { tier: name } } }))
  for (const state of ['absent', 'patched'])
    await refusesEach(t, 'k8s', { ...all, state, definition }, { label_selectors: LISTS })
})

t.test('nor what is scaled or rolled back', async t => {
  const scaled = { ...marked, replicas: 1 }
  const preconditions = { current_replicas: [null], resource_version: TEXTS }
  await refusesEach(t, 'k8s_scale', scaled, { ...SOURCES, ...preconditions, namespace: TEXTS, label_selectors: LISTS })
  await refusesBlankManifests(t, 'k8s_scale', scaled)

  const both = { ...marked, field_selectors: ['metadata.name=web'] }
  const field_selectors = [null, [], [null], ...TERMS.map(terms => [terms])]
  await refusesEach(t, 'k8s_rollback', both, { name: TEXTS, label_selectors: LISTS, field_selectors })
})

t.test('nor what a node loses', async t => {
  const { name } = await newNode(t)
  await refusesEach(t, 'k8s_drain', { name }, { pod_selectors: LISTS, state: [null] })
  await refuses(t, 'k8s_drain', { name, label_selectors: null }, 'pod_selectors')
  await refuses(t, 'k8s_taint', { name, replace: true, taints: [] }, 'taints')
  for (const effect of TEXTS)
    for (const state of ['present', 'absent'])
      await refuses(t, 'k8s_taint', { name, state, taints: [{ key: KEEP_OFF.key, value: 'x', effect }] }, 'effect')
})

t.test('nor what the oc modules delete, label or revoke', async t => {
  const [namespace, state, selector] = [ns.name, 'absent', `mark=${mark}`]
  const both = { namespace, state, kind: 'deployment', selector, field_selector: 'metadata.name=web' }
  await refusesEach(t, 'oc_obj', both, { selector: TEXTS, field_selector: [...TEXTS, ...TERMS], namespace: TEXTS })
  const labelled = { namespace, state: 'add', kind: 'deployment', selector, labels: [{ key: 'a' }] }
  await refusesEach(t, 'oc_label', labelled, { namespace: TEXTS, state: [null], kind: [null] })
  const revoked = { namespace, state, user: 'ann', resource_kind: 'role', resource_name: 'view' }
  await refusesEach(t, 'oc_adm_policy_user', revoked, { rolebinding_name: TEXTS })
})

t.test('a blank namespace does not turn a deletion on the default one', async t => {
  const [state, name, blanks] = ['absent', uniqueName(), { namespace: TEXTS }]
  for (const module of ['oc_secret', 'oc_configmap', 'oc_service'])
    await refusesEach(t, module, { state, name }, blanks)
  const content = { kind: 'Template', apiVersion: 'v1', objects: [deployment(name)] }
  await refusesEach(t, 'oc_process', { state, content }, blanks)
})

t.test('a blank that widens nothing is let through', async t => {
  const changes = async (name, args) => matches(t, await check(name, args), { changed: true, failed: undefined }, name)
  for (const label_selectors of [null, [], ['']]) {
    const named = { ...all, name: 'web', src: null, label_selectors }
    await changes('k8s', { ...named, state: 'absent' })
    await changes('k8s_scale', { ...named, replicas: 1, current_replicas: null })
  }
  await changes('k8s', { ...marked, state: 'absent', definition: { metadata: { namespace: null } } })
  await changes('k8s', { ...all, state: 'absent', label_selectors: [`mark in (${mark},)`] })
  await changes('k8s_scale', { ...marked, replicas: 1, current_replicas: 0 })
  const selector = `kubernetes.io/metadata.name=${ns.name}`
  for (const namespace of TEXTS) {
    await changes('k8s', { kind: 'Namespace', state: 'absent', namespace, label_selectors: [selector] })
    await changes('oc_obj', { kind: 'Namespace', state: 'absent', namespace, name: null, selector })
    await changes('oc_label', { kind: 'Namespace', state: 'add', namespace, selector, labels: [{ key: 'a' }] })
  }
})
