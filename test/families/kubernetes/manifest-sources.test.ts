import fs from 'node:fs'
import fc from 'fast-check'
import t from 'tap'
import { messageOf } from '../../../src/values/input-error.js'
import { readManifests } from '../../../src/yaml/manifest.js'
import { matches } from '../../support/assertions.js'
import { call, converges, kubeconfig, kubectl, newNamespace } from '../../support/cluster.js'
import { folderWith, onLocalhost, play } from '../../support/command.js'
import { direct, serve } from '../../support/servers/web.js'

const data = { word: 'é😀 }{ "' }
const objects = ['a', 'b', 'c'].map(name => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data }))
const lines = objects.map(each => `${JSON.stringify(each)}\r\n`).join('')
const yaml = objects.map(
  each =>
    `apiVersion: v1\r\nkind: ConfigMap\r\nmetadata: {name: ${each.metadata.name}}\r\ndata:\r\n  word: '${data.word}'\r\n`,
)
const wide = text => Buffer.from(`\ufeff${text}`, 'utf16le')
const FILES = {
  'lines.json': lines,
  'indented.json': objects.map(each => JSON.stringify(each, null, '\t')).join(''),
  'little.yaml': wide(yaml.join('---\r\n')),
  'big.yaml': wide(yaml.join('---\r\n')).swap16(),
  'wide.json': wide(lines),
  'joined.yaml': yaml.map(each => `\ufeff${each}`).join('---\r\n'),
}
const cwd = folderWith(FILES)
const stored = ns => Promise.all(objects.map(async each => (await ns.get('configmaps', each.metadata.name))?.data))

for (const src of Object.keys(FILES))
  t.test(`${src} is read as kubectl reads it`, async t => {
    const [ours, theirs] = [await newNamespace(), await newNamespace()]
    await converges(t, 'k8s', { src, namespace: ours.name }, { cwd })
    await kubectl(['create', '--validate=false', '-n', theirs.name, '-f', `${cwd}/${src}`])
    t.strictSame([await stored(ours), await stored(theirs)], Array(2).fill([data, data, data]))
  })

t.test('so is a manifest from anywhere else', async t => {
  const { url } = await serve({ '/wide.json': [200, { 'content-type': 'text/plain; charset=utf-8' }, wide(lines)] })
  const folder = folderWith({ 'wide.json': wide(lines) })
  for (const [module, args] of [
    ['k8s', { src: `${url}/wide.json` }],
    ['k8s', { src: folder }],
    ['k8s', { definition: lines }],
    ['oc_obj', { kind: 'configmap', name: 'a', files: ['wide.json'] }],
    ['release', { name: 'a', src: folder }],
  ]) {
    const ns = await newNamespace()
    const { msg } = await call(module, { ...args, namespace: ns.name }, { cwd, env: direct })
    t.strictSame(await stored(ns), [data, data, data], JSON.stringify([module, Object.keys(args)]), { msg })
  }
  const ns = await newNamespace()
  const tasks = `
- k8s: {template: wide.json, namespace: ${ns.name}}
- assert: {that: "query('k8s', src='little.yaml', namespace='${ns.name}') | length == 1"}`
  const env = { KUBECONFIG: `${folderWith({ config: wide(fs.readFileSync(kubeconfig, 'utf8')) })}/config` }
  matches(
    t,
    await play(onLocalhost(tasks), { files: FILES, env }),
    { status: 0 },
    'a template, a lookup and a kubeconfig',
  )
})

t.test('any objects in a row come back as they were', async t => {
  const object = fc.dictionary(
    fc.string({ unit: fc.constantFrom(...'a{}"\\/*# \n') }),
    fc.oneof(fc.string(), fc.integer(), fc.constant({ a: [{}] })),
  )
  const property = fc.property(
    fc.array(object, { minLength: 2 }),
    fc.constantFrom('', ' ', '\n', '\r\n\r\n'),
    (all, gap) => {
      const text = all.map(each => JSON.stringify(each)).join(gap) + gap
      return JSON.stringify(readManifests(text, 'a.json')) === JSON.stringify(all)
    },
  )
  t.doesNotThrow(() => fc.assert(property, { seed: 1 }))
  t.strictSame(readManifests(`{"a": '}{'}\n---\n{"b": yes}`, 'a.yaml'), [{ a: '}{' }, { b: true }], 'YAML stays YAML')
})

t.test('a broken line is placed, and nothing is read past in silence', async t => {
  const failureOf = text =>
    Promise.resolve(text)
      .then(each => readManifests(each, 'a.json'))
      .catch(messageOf)
  for (const last of ['{"c": ', '{"c" 1}', 'rubbish', '}'])
    matches(t, await failureOf(`{"a": 1}\n{"b": 2}\n${last}`), /^a.json:3:\d+: Invalid JSON/, last)
})
