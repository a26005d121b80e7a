import t from 'tap'
import { lacks, matches } from '../../support/assertions.js'
import { call, converges, newNamespace, relay, storedBy } from '../../support/cluster.js'
import { service } from '../../support/objects.js'
import { port, portsIn, textOf } from '../../support/workloads/ports.js'
import { endsAs } from '../../support/workloads/updates.js'

const ns = await newNamespace()
const PATCHED = { state: 'patched' }
const deletion = fields => ({ ...fields, $patch: 'delete' })

for (const [title, live, patch, expected] of [
  ['a TCP and UDP pair joins the others', 'a:80 b:443', 'c:53/TCP d:53/UDP', 'c:53 d:53/UDP a:80 b:443'],
  ['a port of another protocol is another port', 'a:443', 'b:443/UDP', 'b:443/UDP a:443'],
  ['a new name with no protocol is TCP', 'a:443/UDP', 'b:443', 'b:443 a:443/UDP'],
  ['one of a pair is edited', 'a:53 b:53/UDP', '53/UDP>54', 'a:53 b:53/UDP>54'],
  ['a name picks one of a pair', 'a:53 b:53/UDP', 'b:53>54', 'a:53 b:53/UDP>54'],
  ['a number alone finds its port', 'a:53/UDP b:80', '53>54', 'a:53/UDP>54 b:80'],
  ['a pair stays as it is beside a new port', 'a:53 c:80 b:53/UDP', 'd:81', 'd:81 a:53 c:80 b:53/UDP'],
  ['a port is renumbered', 'a:80 b:443', 'a:8080', 'a:8080 b:443'],
  ['a renumbered port keeps its own target', 'a:80>3000 b:443', 'a:8080', 'a:8080>3000 b:443'],
  ['the only port is renumbered', '80', '8080', '8080'],
  ['a port is renamed', 'a:80>3000 b:443', 'c:80', 'c:80>3000 b:443'],
  ['a port changes its protocol', 'a:53 b:443', 'a:53/UDP', 'a:53/UDP b:443'],
  ['a name moves to another port', 'a:80 b:81 c:82', 'a:81', 'a:81 c:82'],
  ['one of a pair is deleted', 'a:53 b:53/UDP', [deletion(port('53/UDP'))], 'a:53'],
  ['a deletion spares another protocol', 'a:53 b:80', [deletion(port('53/UDP'))], 'a:53 b:80'],
  ['a number alone deletes the pair', 'a:53 b:53/UDP c:80', [deletion(port('53'))], 'c:80'],
  ['a port is deleted and given anew', 'a:80>1 b:81', [deletion(port('80')), port('c:80')], 'c:80 b:81'],
  ['a list is replaced when asked', 'a:53 b:53/UDP', [port('c:80'), { $patch: 'replace' }], 'c:80'],
]) {
  t.test(`Service: ${title}`, t => {
    const steps = [[service('it', { ports: portsIn(live) })], [service('it', { ports: portsIn(patch) }), PATCHED]]
    return endsAs(t, steps, ({ spec }) => spec.ports.map(textOf).join(' '), expected)
  })
}

t.test('a refused patch fails, stores nothing, and names the way to replace lists', async t => {
  const args = (ports, rest) => ({ namespace: ns.name, name: 'refused', ports: portsIn(ports), ...rest })
  await call('k8s_service', args('a:80 b:81'))
  for (const rest of [{}, { merge_type: ['strategic-merge', 'merge'] }]) {
    matches(t, await call('k8s_service', args('82', rest)), { failed: true, status: 422, msg: /merge_type: merge/ })
    t.equal((await ns.get('services', 'refused')).spec.ports.length, 2)
  }
  lacks(t, (await call('k8s_service', args('a:99999'))).msg, /merge_type/)
  t.equal((await converges(t, 'k8s_service', args('82', { merge_type: ['merge'] }))).result.spec.ports.length, 1)
})

t.test('a rerun of a pair of ports takes one read, and writes nothing', async t => {
  const args = {
    namespace: ns.name,
    definition: service('pair', { selector: { app: 'dns' }, ports: portsIn('a:53 b:53/UDP') }),
  }
  await converges(t, 'k8s', args)
  relay.requests.length = 0
  const { result, writes } = await storedBy(() => call('k8s', args))
  t.strictSame(
    [result.changed, writes, relay.requests.filter(({ url }) => !url.includes('dryRun')).length],
    [false, [], 1],
  )
})
