import t from 'tap'
import { briefFailure } from '../../src/report/brief-failure.js'
import { dictOf } from '../../src/values/value.js'
import { contains, lacks } from '../support/assertions.js'
import { newNamespace, relay } from '../support/cluster.js'
import { onLocalhost, play } from '../support/command.js'
import { configMap } from '../support/objects.js'

t.test('a failure names its object, and -v shows it whole', async t => {
  const { name: namespace } = await newNamespace()
  const wait = { wait: true, wait_timeout: 1, wait_condition: { type: 'Never' } }
  const playbook = onLocalhost(`- k8s: ${JSON.stringify({ namespace, definition: configMap('c'), ...wait })}`)
  const failureOf = async args =>
    /^fatal: .*/m.exec((await play(playbook, { args, env: { KUBECONFIG: relay.kubeconfig } })).stdout)[0]
  const brief = await failureOf([])
  contains(t, brief, `"result": "ConfigMap ${namespace}/c (in full with -v)"`)
  lacks(t, brief, /managedFields|"error"/)
  contains(t, await failureOf(['-v']), 'managedFields')
})

t.test("helm's message is given once, without the object that it quotes", async t => {
  const stderr = `patch: Invalid value: ${JSON.stringify('{"metadata":{"managedFields":[{"a":"b"}]}}')}: illegal data`
  t.strictSame(
    briefFailure(dictOf({ msg: `stderr: ${stderr}`, stderr, rc: 1 })),
    dictOf({ msg: 'stderr: patch: Invalid value: (…): illegal data', rc: 1 }),
  )
})
