import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { call, converges, isUnchanged, newNamespace, relay } from '../../support/cluster.js'
import { configMap, deployment, secret, template } from '../../support/objects.js'

const generated = name => ({ name, generate: 'expression', from: '[a-zA-Z0-9]{16}' })
const decode = text => Buffer.from(text, 'base64').toString()

t.test('fault 4: generated values keep their value wherever they are held', async t => {
  const ns = await newNamespace()
  const hook = {
    apiVersion: 'v1',
    kind: 'BuildConfig',
    metadata: { name: 'b' },
    spec: { triggers: [{ type: 'GitHub', github: { secret: '${HOOK}' } }] },
  }
  const args = (HOST, env = []) => ({
    namespace: ns.name,
    params: { HOST },
    content: template(
      [
        secret('s', { password: '${IN_SECRET}' }),
        deployment('web', { env: [...env, { name: 'KEY', value: '${IN_ENV}' }] }),
        configMap('c', { url: 'db://me:${IN_TEXT}@${HOST}/x' }),
        hook,
      ],
      [...['IN_SECRET', 'IN_ENV', 'IN_TEXT', 'HOOK', 'UNUSED'].map(generated), { name: 'HOST' }],
    ),
  })
  const held = async () => [
    decode((await ns.get('secrets', 's')).data.password),
    (await ns.get('deployments', 'web')).spec.template.spec.containers[0].env.at(-1).value,
    /me:(\w+)@/.exec((await ns.get('configmaps', 'c')).data.url)[1],
    (await ns.get('buildconfigs', 'b')).spec.triggers[0].github.secret,
  ]
  await converges(t, 'oc_process', args('one'))
  const first = await held()
  t.equal(new Set(first.filter(value => /^\w{16}$/.test(value))).size, 4)
  await converges(t, 'oc_process', args('two', [{ name: 'NEW', value: '1' }]))
  t.strictSame(await held(), first, 'even when the text and the list around them change')
})

t.test('a lost copy is restored from another, and a rotated Secret wins', async t => {
  const ns = await newNamespace()
  const args = {
    namespace: ns.name,
    content: template([configMap('c', { p: '${P}' }), secret('s', { p: '${P}' })], [generated('P')]),
  }
  await call('oc_process', args)
  await ns.delete('secrets', 's')
  await converges(t, 'oc_process', args)
  t.equal(decode((await ns.get('secrets', 's')).data.p), (await ns.get('configmaps', 'c')).data.p)
  await ns.patch('secrets', 's', { stringData: { p: 'rotated by hand' } })
  await converges(t, 'oc_process', args)
  t.equal((await ns.get('configmaps', 'c')).data.p, 'rotated by hand')
})

t.test('a value that cannot be read back is named, and never generated again', async t => {
  const ns = await newNamespace()
  const inName = { namespace: ns.name, content: template([configMap('c-${ID}')], [generated('ID')]) }
  matches(t, await call('oc_process', inName), { failed: true, msg: /parameter ID is part of an object's name/ })
  t.strictSame(relay.requests, [])
  await converges(t, 'oc_process', { ...inName, params: { ID: 'fixed' } })

  const inText = text => ({ namespace: ns.name, content: template([configMap('text', { text })], [generated('P')]) })
  await call('oc_process', inText('a=${P};'))
  matches(t, await call('oc_process', inText('<b>${P}</b>')), {
    failed: true,
    changed: false,
    msg: /parameter P is in use but cannot be read back/,
  })
})

t.test('fault 8: no secret value, old or new, is in a result, a diff or a URL', async t => {
  const ns = await newNamespace()
  const content = template(
    [secret('s', { a: '${PHRASE}' }), deployment('web', { env: [{ name: 'P', value: '${DB_PASSWORD}' }] })],
    [{ name: 'PHRASE' }, { name: 'DB_PASSWORD' }],
  )
  const args = word => ({
    namespace: ns.name,
    content,
    params: { PHRASE: `canary-${word}-1`, DB_PASSWORD: `canary-${word}-2` },
  })
  await ns.create('deployments', deployment('web', { env: [{ name: 'P', value: 'canary-older' }] }))
  const shown = [
    await call('oc_process', args('old')),
    await call('oc_process', args('new')),
    relay.requests.map(request => request.url),
  ]
  matches(t, shown[1], {
    changed: true,
    diff: [{ after: { data: { a: '(hidden: new)' } } }, { after: { kind: 'Deployment' } }],
  })
  lacks(t, JSON.stringify(shown), /canary|Y2FuYXJ5/)
  await isUnchanged(t, 'oc_process', args('new'))
})

const MODULES = {
  oc_process: (namespace, content) => ['oc_process', { namespace, content }],
  'oc_process that only creates': (namespace, content) => [
    'oc_process',
    { namespace, content, reconcile: false, create: true },
  ],
  openshift_process: (namespace_target, definition) => [
    'openshift_process',
    { namespace_target, definition, state: 'present' },
  ],
}

for (const [title, task] of Object.entries(MODULES))
  t.test(`${title}: the later of two first runs takes the stored value`, async t => {
    const ns = await newNamespace()
    const content = template([secret('s', { p: '${P}' }), configMap('c', { url: 'db://me:${P}@x' })], [generated('P')])
    relay.intercept = async ({ stores }) => {
      if (!stores) return
      relay.intercept = undefined
      await ns.create('secrets', secret('s', { p: 'DrawnByTheOther1' }))
    }
    const { failed, changed } = await call(...task(ns.name, content))
    t.strictSame(
      [failed, changed, decode((await ns.get('secrets', 's')).data.p), (await ns.get('configmaps', 'c')).data.url],
      [undefined, true, 'DrawnByTheOther1', 'db://me:DrawnByTheOther1@x'],
    )
    await isUnchanged(t, ...task(ns.name, content))
  })

t.test('a value follows its key when the template renames it', async t => {
  const ns = await newNamespace()
  const args = key => ({
    namespace: ns.name,
    content: template(
      [
        secret('s', { [key]: '${P}', [`${key}-user`]: 'ann' }),
        configMap('c', { [key]: 'db://me:${Q}@x' }),
        deployment('web', { env: [{ name: key, value: '${R}' }] }),
      ],
      [generated('P'), { ...generated('Q'), from: '[0-9]{9}' }, { ...generated('R'), from: '[a-z]{7}' }],
    ),
  })
  const held = async key => [
    (await ns.get('secrets', 's')).data[key],
    (await ns.get('configmaps', 'c')).data[key],
    (await ns.get('deployments', 'web')).spec.template.spec.containers[0].env.find(({ name }) => name === key).value,
  ]
  await call('oc_process', args('old'))
  const first = await held('old')
  matches(t, (await converges(t, 'oc_process', args('new'))).warnings, [/P keeps the value/, /Q keeps/, /R keeps/])
  t.strictSame(await held('new'), first)
})

t.test('a value that may have moved is asked for, and a new parameter is generated', async t => {
  const both = [generated('P'), generated('Q')]
  const { oc_process: applied, openshift_process: patched } = MODULES
  for (const [task, before, after, rotated] of [
    [applied, [secret('s', { a: '${P}', b: '${Q}' })], [secret('s', { c: '${P}', d: '${Q}' })]],
    [applied, [configMap('c', { a: '${P}' })], [configMap('c'), secret('s', { a: '${P}' })]],
    [applied, [secret('s', { a: '${P}' })], [secret('s', { b: '${P}' })], { a: 'rotated by hand' }],
    [patched, [secret('s', { a: '${P}' })], [secret('s', { b: '${P}' })]],
  ]) {
    const ns = await newNamespace()
    await call(...task(ns.name, template(before, both)))
    if (rotated) await ns.patch('secrets', 's', { stringData: rotated })
    const result = await call(...task(ns.name, template(after, both)))
    matches(t, result, { failed: true, changed: false, msg: /parameter P .* may be in a of the/ })
  }

  const ns = await newNamespace()
  await call(...applied(ns.name, template([secret('s', { a: '${P}' })], both)))
  await ns.patch('secrets', 's', { stringData: { theirs: 'AddedBySomeone12' } })
  await converges(t, ...applied(ns.name, template([secret('s', { a: '${P}', b: '${Q}' })], both)))
  t.equal(new Set(Object.values((await ns.get('secrets', 's')).data)).size, 3)
})
