import fc from 'fast-check'
import t from 'tap'
import { readManifest, titleOf, writeManifest } from '../../../src/families/chart/documents.js'
import { hooksFor } from '../../../src/families/chart/hook-annotations.js'
import { inUninstallOrder } from '../../../src/families/chart/kind-order.js'
import { sortFiles } from '../../../src/families/chart/sorting.js'
import { matches } from '../../support/assertions.js'

const named = (kind, name, annotations, apiVersion = 'v1') => ({ apiVersion, kind, metadata: { name, annotations } })
const sorted = (objects, warn = () => {}) => sortFiles(new Map([['all.yaml', JSON.stringify(objects)]]), 'ns', warn)

t.test('kinds go in order, with custom resources last in and first out', async t => {
  const kinds = ['Zebra', 'Deployment', 'Ant', 'Service', 'CustomResourceDefinition', 'Ingress', 'Namespace']
  const { objects } = sorted([
    ...kinds.map(kind => named(kind, 'x')),
    named('Service', 'knative', {}, 'serving.knative.dev/v1'),
  ])
  const titles = documents => documents.map(each => titleOf(each).replace(' x', '')).join(', ')
  t.equal(
    titles(objects),
    'Namespace, CustomResourceDefinition, Service, Service knative, Deployment, Ingress, Ant, Zebra',
  )
  t.equal(
    titles(inUninstallOrder(objects)),
    'Ant, Service knative, Zebra, Ingress, Service, Deployment, CustomResourceDefinition, Namespace',
  )
})

t.test('hooks go by weight, name and kind', async t => {
  const hook = (kind, name, weight) =>
    named(kind, name, { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-weight': weight })
  const warnings = []
  const given = [
    hook('Job', 'ten', '10'),
    hook('Job', 'nine', '9'),
    hook('Job', 'b', '-5.5'),
    hook('Secret', 'b'),
    hook('Job', 'a'),
    hook('Job', 'z', '-1'),
  ]
  const { hooks } = sorted(given, message => warnings.push(message))
  t.strictSame(hooksFor(hooks, ['pre-install']).map(titleOf), [
    'Job z',
    'Job a',
    'Secret b',
    'Job b',
    'Job nine',
    'Job ten',
  ])
  matches(t, warnings, [/'-5.5', which is no whole number/])
  t.throws(() => sorted([hook('Job', 'a', 5)]), /hook-weight of Job a must be text/)
})

t.test('a stored manifest reads back as it was', async t => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('y', '1e3', '---', 'a\n---\nb\n', '# Source: x', '\u0085', '<<'),
  )
  const documents = fc.array(fc.array(fc.oneof(text, fc.integer(), fc.boolean())), { maxLength: 3 })
  const roundTrips = lists => {
    const given = lists.map((data, n) => ({ source: `dir/${n}.yaml`, object: { kind: 'X', data } }))
    return JSON.stringify(readManifest(writeManifest(given), 'origin')) === JSON.stringify(given)
  }
  t.doesNotThrow(() => fc.assert(fc.property(documents, roundTrips), { seed: 1, numRuns: 300 }))
})
