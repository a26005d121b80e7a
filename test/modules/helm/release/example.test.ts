import t from 'tap'
import { contains, matches } from '../../../support/assertions.js'
import { relay, storedBy, uniqueName } from '../../../support/cluster.js'
import { root, trueup } from '../../../support/command.js'

t.test('the example migrates once for each schema', async t => {
  const project = `project=${uniqueName()}`
  const run = async (...flags) => {
    const options = { cwd: root, env: { KUBECONFIG: relay.kubeconfig } }
    return (await trueup(['play', 'playbooks/release.yml', '-e', project, ...flags], options)).all
  }
  const { result: check, writes } = await storedBy(() => run('--check', '--diff'))
  t.strictSame(writes, [])
  matches(t, check, /\+ +- Migrating the schema to 1[^]*Revision 1: create, hook, create/)
  contains(t, await run(), 'Revision 1: create, hook, create')
  contains(t, await run(), 'Revision 1: nothing to do')
  contains(t, await run('-e', 'schema=2'), 'Revision 2: hook, update')
})
