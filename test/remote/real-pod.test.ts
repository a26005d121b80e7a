import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { ansibleBin, ansibleEnv, skip as withoutAnsible } from '../support/ansible.js'
import { contains } from '../support/assertions.js'
import { eventually, folderWith, play, trueup } from '../support/command.js'
import { IMAGE, container, startRealNode } from '../support/servers/real-node.js'

const node = withoutAnsible ? { skip: withoutAnsible } : await startRealNode()
const { skip, api, runPod, shell } = node
const env = { ...node.env, ...ansibleEnv, PATH: `${ansibleEnv.PATH}:${node.env?.PATH}` }
const python = skip ? '' : fs.realpathSync(path.join(ansibleBin, 'python3'))

if (!skip) {
  // The only image has no Python, so one pod borrows this machine's.
  const folders = [path.resolve(python, '../..'), '/lib', '/lib64'].filter(each => fs.existsSync(each))
  const volumes = folders.map((folder, index) => ({ name: `v${index}`, hostPath: { path: folder } }))
  const volumeMounts = folders.map((mountPath, index) => ({ name: `v${index}`, mountPath, readOnly: true }))
  await Promise.all([
    runPod('bare', { containers: [container('main')] }),
    runPod('snake', { containers: [container('main', '', { volumeMounts })], volumes }),
  ])
}

const inventory = (more = '') => `all:
  vars: {ansible_connection: kubectl, ansible_python_interpreter: ${python}}
  hosts: {bare: , snake: , ${more}}`
const run = (playbook, hosts, files = {}, ...args) =>
  play(playbook, { files: { 'hosts.yml': inventory(hosts), ...files }, args: ['-i', 'hosts.yml', ...args], env })

t.test('modules run in a pod, and raw and script in one with no Python', { skip }, async t => {
  const account = '/api/v1/namespaces/default/serviceaccounts/default'
  const { token } = (await api('POST', `${account}/token`, { spec: {} })).status
  const { recap, output, cwd } = await run(
    `
- hosts: snake
  gather_subset: ['!all']
  tasks:
    - copy: {content: '{{ ansible_hostname }}', dest: /tmp/name}
    - copy: {content: '{{ ansible_hostname }}', dest: /tmp/name}
    - fetch: {src: /tmp/name, dest: fetched, flat: true}
- hosts: bare, absent, stranger
  gather_facts: false
  tasks:
    - {raw: hostname; exit 3, register: raw, failed_when: raw.rc != 3}
    - {script: hello.sh you, register: script}
    - assert: {that: [raw.stdout | trim == 'bare', script.stdout | trim == 'hello you']}
    - ping:`,
    `absent: , stranger: {ansible_host: bare, ansible_kubectl_token: ${token}}`,
    { 'hello.sh': '#!/bin/sh\necho hello $1\n' },
  )
  const unreachable = { unreachable: 1 }
  const bare = { ok: 3, changed: 2, failed: 1 }
  t.strictSame(recap, { snake: { ok: 4, changed: 2 }, bare, absent: unreachable, stranger: unreachable }, output)
  t.equal(fs.readFileSync(path.join(cwd, 'fetched'), 'utf8'), 'snake')
  contains(t, output, 'system:serviceaccount:default:default', "the token beats the kubeconfig's certificate")
})

t.test('a pod that only the forecast has does not fail a check, and one that nothing makes does', { skip }, async t => {
  const { recap, output } = await run(
    `
- {hosts: typo, gather_facts: false, tasks: [ping: ], ignore_unreachable: true}
- hosts: localhost
  gather_facts: false
  tasks:
    - k8s:
        namespace: default
        definition: {apiVersion: v1, kind: Pod, metadata: {name: later}, spec: {containers: [{name: a, image: '${IMAGE}'}]}}
- {hosts: typo, gather_facts: false, tasks: [ping: ], ignore_unreachable: true}
- hosts: later
  tasks:
    - copy: {content: '{{ ansible_hostname }}', dest: /tmp/name}
    - copy: {content: a, dest: /tmp/a}
    - {stat: {path: /tmp/name}, register: found}
    - {file: {path: /tmp/name, state: absent}, when: found.stat.exists}`,
    'later: , typo: ',
    {},
    '--check',
  )
  t.strictSame([recap.later.failed, recap.later.unreachable, recap.typo.ignored], [undefined, undefined, 2], output)
})

t.test('the agent and its children end in the pod when trueup is killed', { skip }, async t => {
  const playbook = '- {hosts: snake, gather_facts: false, tasks: [command: sleep 987]}'
  const cwd = folderWith({ 'play.yml': playbook, 'hosts.yml': inventory() })
  const running = trueup(['play', 'play.yml', '-i', 'hosts.yml'], { cwd, env })
  const processes = () => shell('snake', 'ps -o stat,args | grep -v ^Z')
  await eventually(async () => (await processes()).includes('sleep 987'))
  contains(t, await processes(), python)
  running.kill('SIGKILL')
  await running
  t.ok(await eventually(async () => !/sleep 987|python/.test(await processes())))
})
