import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { findCli } from '../../../src/kube/login/proxy.js'
import { programFolder } from '../../../src/sandbox/folders.js'
import { skip, startSshd } from '../../remote/sshd.js'
import { ansibleEnv, skip as skipAnsible } from '../../support/ansible.js'
import { matches } from '../../support/assertions.js'
import { newNamespace, relay } from '../../support/cluster.js'
import { cleanEnv, folderWith } from '../../support/command.js'
import { k8s, objectIn, planned } from './planned.js'

t.test("a cluster that is reached with another host's login is limited too", { skip: skip || skipAnsible }, async t => {
  const [sshd, ns, tools] = [await startSshd(), await newNamespace(), folderWith()]
  t.teardown(() => sshd.stop())
  const cli = findCli([cleanEnv.PATH, programFolder(process.env)].join(path.delimiter))
  fs.symlinkSync(cli, path.join(tools, path.basename(cli)))
  fs.cpSync(relay.kubeconfig, path.join(sshd.homeOf(), '.kube/config'))
  const task = k8s(objectIn(ns.name, 'ConfigMap', 'far', { data: { a: "{{ lookup('env', 'VALUE') }}" } }))
  const play = { hosts: 'all', gather_facts: false, environment: { PATH: tools }, tasks: [task, { raw: 'true' }] }
  const project = planned([], { 'play.yml': [play], 'hosts.json': sshd.inventory({ far: {} }) })
  const valued = VALUE => ({
    inventory: [project.at('hosts.json')],
    env: { ...ansibleEnv, VALUE, KUBECONFIG: project.at('none') },
  })

  const { clusters, tasks } = await project.save(valued('planned'))
  t.strictSame(
    [clusters.map(({ login, objects }) => [login, objects.length]), tasks.map(each => [each.action, each.unlimited])],
    [[[undefined, 1]], [['raw', 'remote host']]],
  )
  const { error, writes } = await project.apply(valued('other'))
  matches(t, error, /other values for data\.a/)
  t.strictSame(writes, [])
  t.equal((await project.apply(valued('planned'))).error, undefined)
  t.equal((await ns.get('configmaps', 'far')).data.a, 'planned')
})
