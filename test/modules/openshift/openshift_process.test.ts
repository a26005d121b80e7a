import fc from 'fast-check'
import t from 'tap'
import { readEnvFile } from '../../../src/families/openshift/oc/env-file.js'
import { matches } from '../../support/assertions.js'
import { call, converges, newNamespace, relay, storedBy } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { configMap, secret, template } from '../../support/objects.js'

const PROCESS = 'community.okd.openshift_process'
const ns = await newNamespace()
const PASSWORD = { name: 'PASSWORD', generate: 'expression', from: '[a-z]{12}' }
const shop = template(
  [configMap('${NAME}', { text: '${TEXT}' }), secret('${NAME}', { password: '${PASSWORD}' })],
  [{ name: 'NAME', value: 'shop' }, { name: 'TEXT', required: true }, PASSWORD],
  { message: 'Made ${NAME}.' },
)

t.test('rendering needs no cluster', async t => {
  const result = await call(PROCESS, { definition: shop, parameters: { TEXT: 7, PASSWORD: '', NAMEE: 'x' } })
  matches(t, result, {
    changed: false,
    message: 'Made shop.',
    resources: [{ data: { text: /^7$/ } }, { stringData: { password: /^[a-z]{12}$/ } }],
    warnings: [/no parameter NAMEE. Did you mean 'NAME'/],
  })
  t.strictSame(relay.requests, [])
  t.strictSame(await call(PROCESS, { definition: template([]) }), { changed: false, message: '', resources: [] })
})

t.test('objects are created, patched and deleted, and a generated value stays', async t => {
  const args = TEXT => ({
    definition: shop,
    namespace_target: ns.name,
    state: 'present',
    parameters: { TEXT },
    wait: true,
  })
  const first = await converges(t, PROCESS, args('one'))
  matches(t, first, { resources: undefined, result: { results: [{ method: 'create' }, { method: 'create' }] } })
  const { data } = await ns.get('secrets', 'shop')
  const second = await converges(t, 'redhat.openshift.openshift_process', args('two'))
  t.strictSame(
    second.result.results.map(each => each.changed),
    [true, false],
  )
  t.strictSame((await ns.get('secrets', 'shop')).data, data)
  await converges(t, PROCESS, { ...args(''), state: 'absent' })
  t.equal(await ns.get('configmaps', 'shop'), undefined)
})

t.test('a stored Template takes a parameter file, and one object gives its own result', async t => {
  await ns.create('templates', { ...shop, objects: [configMap('${NAME}', { text: '${TEXT}' })] })
  const cwd = folderWith({ env: '\ufeff# a=b\r\nexport NAME=one\r\nTEXT="a" #b\\\r\n  c\r\nOTHER=\r\noops\r\n' })
  const args = { name: 'app', namespace: ns.name, namespace_target: ns.name, parameter_file: 'env', state: 'present' }
  matches(t, await converges(t, PROCESS, args, { cwd }), {
    method: 'create',
    result: { data: { text: /^"a" #b c$/ } },
    warnings: { length: 1, 0: /env:6:1: This line is not NAME=value/ },
  })
})

t.test('bad input is refused, and nothing is written', async t => {
  const cwd = folderWith({ env: 'TEXT=a', 'two.json': JSON.stringify([shop, shop]) })
  const good = { definition: shop, parameters: { TEXT: 'a' }, namespace_target: ns.name, state: 'present' }
  for (const [change, msg] of [
    [{ parameters: {} }, /TEXT is required. Give it in 'parameters'/],
    [{ parameter_file: 'env' }, /^Duplicate value for 'TEXT' detected in parameter file$/],
    [{ parameter_file: 'none' }, /Could not find or access 'none'/],
    [{ namespace_target: null }, /Set namespace_target/],
    [{ name: 'app' }, /mutually exclusive/],
    [{ definition: null }, /One of the following is required/],
    [{ definition: null, name: 'app' }, /namespace is required when name is set/],
    [{ definition: null, name: 'nothing', namespace: ns.name }, /"nothing" was not found/],
    [{ definition: null, src: 'two.json' }, /expected one Template, but found 2/],
  ]) {
    matches(t, await storedBy(() => call(PROCESS, { ...good, ...change }, { cwd })), {
      result: { failed: true, changed: false, msg },
      writes: [],
    })
  }
})

t.test('a parameter file gives back what was written in it', async t => {
  const pair = fc.tuple(fc.stringMatching(/^[A-Z_]\w*$/), fc.stringMatching(/^([ -~]*[!-[\]-~])?$/))
  const property = fc.property(fc.array(pair), fc.constantFrom('\n', '\r\n', '\n\n# x=y\n'), (pairs, between) => {
    const read = readEnvFile(pairs.map(each => each.join('=')).join(between), 'env', text => t.fail(text))
    return JSON.stringify(read) === JSON.stringify(pairs)
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1 }))
})
