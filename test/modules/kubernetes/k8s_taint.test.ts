import fc from 'fast-check'
import t from 'tap'
import { editTaints } from '../../../src/families/kubernetes/taints.js'
import { matches } from '../../support/assertions.js'
import { call, converges, isUnchanged } from '../../support/cluster.js'
import { KEEP_OFF, newNode } from '../../support/workloads/nodes.js'

const gpu = { key: 'gpu', value: 'a', effect: 'NoSchedule' }
const soft = { key: 'gpu', effect: 'PreferNoSchedule' }
const isBuiltIn = ({ key }) => key.startsWith('node.kubernetes.io/')
const ownTaints = ({ result }) => result.spec.taints.filter(taint => !isBuiltIn(taint))

t.test('adds, updates in place and removes', async t => {
  const { name } = await newNode(t)
  const after = async args => ownTaints(await converges(t, 'k8s_taint', { name, ...args }))
  t.strictSame(await after({ taints: [gpu, soft] }), [KEEP_OFF, gpu, soft])
  await isUnchanged(t, 'k8s_taint', { name, taints: [{ ...soft, value: '' }, gpu] })
  t.strictSame(await after({ taints: [{ ...gpu, value: 'b' }] }), [KEEP_OFF, { ...gpu, value: 'b' }, soft])
  t.strictSame(await after({ state: 'absent', taints: [gpu] }), [KEEP_OFF, soft])
  t.strictSame(await after({ state: 'absent', taints: [{ key: 'gpu' }, { key: 'other' }] }), [KEEP_OFF])
  await isUnchanged(t, 'k8s_taint', { name, state: 'absent', taints: [] })
})

t.test('replace drops the others, though it adds none', async t => {
  const { name } = await newNode(t, { taints: [KEEP_OFF, gpu] })
  t.strictSame(ownTaints(await converges(t, 'k8s_taint', { name, replace: true, taints: [KEEP_OFF] })), [KEEP_OFF])
  const notReady = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' }
  t.strictSame(editTaints([gpu, notReady], 'replace', []), [notReady], "but not the node controller's")
})

t.test('bad input is refused, in check mode too', async t => {
  const { name } = await newNode(t)
  const cases = [
    [{ taints: [{ effect: 'NoSchedule' }] }, /needs a 'key'/],
    [{ taints: [{ key: 'a', effect: 'noschedule' }], state: 'absent' }, /must be one of: NoSchedule/],
    [{ taints: [{ key: 'a' }] }, /effect: Required/],
    [{ taints: [{ ...gpu, value: 1 }] }, /in quotes/],
    [{ taints: [gpu], name: 'nope' }, /Node 'nope' has not been found/],
  ]
  for (const [args, msg] of cases)
    for (const check of [true, false])
      matches(t, await call('k8s_taint', { name, ...args }, { check }), { failed: true, changed: false, msg })
})

t.test('any edit, made twice, is made once', async t => {
  const [key, effect, value] = [
    ['a', 'b'],
    ['NoSchedule', 'NoExecute'],
    ['', 'x', 'y'],
  ].map(each => fc.constantFrom(...each))
  const current = fc.uniqueArray(fc.record({ key, effect, value }), { selector: each => each.key + each.effect })
  const given = fc.array(fc.record({ key, effect, value }, { requiredKeys: ['key'] }), { maxLength: 4 })
  const cases = fc.sample(fc.tuple(current, fc.constantFrom('add', 'remove', 'replace'), given), {
    seed: 1,
    numRuns: 300,
  })
  const once = cases.map(each => editTaints(...each))
  t.strictSame(
    cases.map(([, edit, taints], index) => editTaints(once[index], edit, taints)),
    once,
  )
})
