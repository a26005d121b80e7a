import t from 'tap'
import { contains } from '../../../support/assertions.js'
import { storedBy } from '../../../support/cluster.js'
import { folderWith } from '../../../support/command.js'
import { chartFiles, helm } from '../../../support/helm.js'
import { configMap } from '../../../support/objects.js'
import { asHook, mapHook, newRelease, podHook, stepsOf, yamlOf } from '../../../support/release.js'

const login = (owner, metadata) => {
  const object = configMap('login', { owner })
  return asHook({ ...object, metadata: { ...object.metadata, ...metadata } }, 'pre-install,pre-upgrade')
}
const byHelm = (name, { name: namespace }, objects) =>
  helm(['install', name, `${folderWith(chartFiles({ 'all.yaml': yamlOf(objects) }))}/chart`, '-n', namespace])

async function isRefused(t, action, owner) {
  const { result, writes } = await storedBy(action)
  t.strictSame([result.failed, writes], [true, []])
  contains(t, result.msg, `login exists and belongs to the release ${owner}.`)
}

t.test("a hook does not replace another release's, until that is uninstalled or it is taken over", async t => {
  const { ns, deploy, to } = await newRelease()
  await deploy([login('first')], { name: 'first' })
  await isRefused(t, () => deploy([login('app')]), `${ns.name}/first`)
  await to('absent', { name: 'first' })
  t.strictSame(stepsOf(await deploy([login('app')])), ['pre-install ConfigMap login'])
  await deploy([login('third')], { name: 'third', take_ownership: true })
  t.strictSame((await ns.get('configmaps', 'login')).data, { owner: 'third' })
})

t.test('a hook with no mark belongs to the release that ran it last, in any namespace', async t => {
  const [{ ns, deploy }, far] = [await newRelease(), await newRelease()]
  await byHelm('app', ns, [login('app')])
  await byHelm('far', far.ns, [login('far', { namespace: ns.name })])
  await isRefused(t, () => deploy([login('next')]), `${far.ns.name}/far`)
  const upgrade = await far.deploy([login('next', { namespace: ns.name })], { name: 'far' })
  t.strictSame(stepsOf(upgrade), ['pre-upgrade ConfigMap login'])
})

t.test("an uninstall neither replaces nor clears away another release's hook", async t => {
  const { ns, deploy, to, names } = await newRelease()
  await deploy([mapHook('login', 'pre-delete'), podHook('probe', 'test')])
  await deploy([login('other'), podHook('probe', 'pre-install')], { name: 'other' })
  await isRefused(t, () => to('absent'), `${ns.name}/other`)
  t.strictSame([stepsOf(await to('absent', { run_hooks: false })), await names('pods')], [[], ['probe']])
})
