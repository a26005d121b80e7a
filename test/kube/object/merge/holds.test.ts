import t from 'tap'
import { holdsPatch } from '../../../../src/kube/object/merge/holds.js'

const web = { name: 'web', image: 'web:1', args: ['a'], imagePullPolicy: 'Always' }
const spec = {
  replicas: 1,
  containers: [web, { name: 'log' }],
  tolerations: [{ key: 'a', operator: 'Exists' }],
  selector: { a: '1', b: '2' },
}
const POD = { apiVersion: 'v1', kind: 'Pod', spec }
const both = first => ({ containers: [first, { name: 'log' }] })

const ROWS = [
  ['some of its fields', { replicas: 1, selector: { a: '1' } }, true],
  ['the items of a keyed list, less their defaults', both({ name: 'web', args: ['a'] }), true],
  ['a null for what is not there', { gone: null }, true],
  ['a null for what is', { replicas: null }, false],
  ['another type', { replicas: '1' }, false],
  ['an empty map that is not there', { more: {} }, false],
  ['a keyed list in another order', { containers: [{ name: 'log' }, { name: 'web' }] }, false],
  ['a part of a list that is replaced whole', { tolerations: [{ key: 'a' }] }, false],
  ['a shorter list within an item', both({ name: 'web', args: [] }), false],
  ['a directive', { selector: { $patch: 'replace', a: '1' } }, false],
  ['a keyed list under a merge patch', both({ name: 'web' }), false, POD, 'merge'],
  ['a keyed list of a CRD', both({ name: 'web' }), false, { ...POD, apiVersion: 'lab.openshift.io/v1' }],
  [
    "a part of a budget's selector",
    { selector: { a: '1' } },
    false,
    { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', spec },
  ],
]

const nested = depth => (depth ? { inner: nested(depth - 1) } : 1)
const DEEP = { apiVersion: 'lab.test/v1', kind: 'Deep', spec: { list: [nested(60)] } }
ROWS.push(['a deep item, in a time that does not double with each level', DEEP.spec, true, DEEP, 'merge'])

for (const [name, patch, expected, live = POD, type = 'strategic-merge'] of ROWS)
  t.equal(holdsPatch(live, { spec: patch }, type), expected, name)
