import t from 'tap'
import { renders } from '../support/templating.js'

const named = (kind, rest = {}) => ({ kind, metadata: { name: 'a' }, ...rest })

t.test('names are those that kubernetes.core 6.3 gives', async t => {
  for (const [object, expected] of [
    [named('ConfigMap'), 'a-d549c8h4m9'],
    [named('ConfigMap', { data: { b: 'é😀\x7F<\n', 10: 'x', 9: 'y', a: '1' } }), 'a-f7fb9hd45f'],
    [named('ConfigMap', { data: null }), 'a-52gkcgmmch'],
    [named('Secret', { data: { b: 'eA==' } }), 'a-99hbh9d557'],
    [named('Secret', { type: 'Opaque', data: { b: 'eA==' } }), 'a-6mc75t8c2h'],
    [named('Secret', { data: { b: 'eA==' }, stringData: {} }), 'a-99hbh9d557'],
    [named('Pod'), /Only a ConfigMap or a Secret/],
    [{ kind: 'Secret' }, /metadata.name/],
  ]) {
    const variables = JSON.stringify({ object }).replace('\x7F', '\\x7F')
    await renders(t, [['{{ object | kubernetes.core.k8s_config_resource_name }}', expected]], variables)
  }
})
