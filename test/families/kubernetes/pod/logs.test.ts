import t from 'tap'
import { podSelectorOf } from '../../../../src/families/kubernetes/pod/logs.js'

const selectorOf = selector => podSelectorOf({ resource: { kind: 'Thing' }, name: 'a' }, { spec: { selector } })

t.equal(selectorOf({ app: 'web', tier: '' }), 'app=web,tier=')
t.equal(
  selectorOf({
    matchLabels: { app: 'web' },
    matchExpressions: [
      { key: 'a', operator: 'Exists' },
      { key: 'b', operator: 'DoesNotExist' },
      { key: 'c', operator: 'In', values: ['1', '2'] },
      { key: 'd', operator: 'NotIn', values: ['3'] },
    ],
  }),
  'app=web,a,!b,c in (1, 2),d notin (3)',
)
for (const empty of [undefined, {}, { matchLabels: {} }]) t.throws(() => selectorOf(empty), /no Pod selector/)
t.throws(() => selectorOf({ matchExpressions: [{ key: 'a', operator: 'Gt' }] }), /Gt is not supported/)
