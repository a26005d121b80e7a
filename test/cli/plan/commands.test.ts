import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import which from 'which'
import { refuseConflicts } from '../../../src/cli/plan/conflicts.js'
import { contains, matches } from '../../support/assertions.js'
import { api, newNamespace, relay, storedBy, uniqueName } from '../../support/cluster.js'
import { bin, cleanEnv, folderWith, root, trueup } from '../../support/command.js'
import { playOn } from '../../support/project.js'

const env = { KUBECONFIG: relay.kubeconfig }

t.test('the quickstart goes through plan, show and apply', async t => {
  const [cwd, project] = [folderWith(), uniqueName()]
  const play = (...flags) =>
    trueup(['play', `${root}/playbooks/quickstart.yml`, '-e', `project=${project}`, ...flags], { cwd, env })
  const { result: check, writes } = await storedBy(() => play('--check', '--save-plan', 'plan.json'))
  t.strictSame([check.exitCode, writes], [0, []])
  const { stdout } = await trueup(['show', 'plan.json', '--format', 'markdown'], { cwd })
  contains(t, stdout, `- **create** \`Deployment ${project}/guestbook\``)
  contains(t, stdout, 'No task is expected to act outside the plan.')
  matches(t, await play('--plan', 'plan.json'), { exitCode: 0, stderr: '' })
  t.equal((await api('GET', `/apis/apps/v1/namespaces/${project}/deployments/guestbook`)).spec.replicas, 2)
})

t.test('flags that make no sense together are refused', async t => {
  for (const [flags, start] of [
    [{ 'save-plan': 'a' }, '--save-plan needs --check'],
    [{ prune: '' }, '--prune needs --app'],
    [{ adopt: true }, '--adopt needs --app'],
    [{ plan: 'a', check: true }, '--plan cannot be used with --check'],
    [{ plan: 'a', 'save-plan': 'b' }, '--plan cannot be used with --save-plan'],
    [{ plan: 'a', 'list-tasks': true }, '--plan cannot be used with --list-tasks'],
    [{ 'save-plan': 'a', check: true, forecast: false }, '--save-plan cannot be used with --no-forecast'],
    [{ confirm: true, plan: 'a' }, '--confirm cannot be used with --plan'],
    [{ confirm: true, step: true }, '--confirm cannot be used with --step'],
    [{ confirm: true, output: 'json' }, '--confirm cannot be used with --output json'],
  ] as const)
    t.throws(() => refuseConflicts({ forecast: true, ...flags }), { status: 5, message: new RegExp(`^${start}: `) })
})

t.test('--confirm', { skip: !which.sync('python3', { nothrow: true }) }, async t => {
  const namespace = await newNamespace()
  const definition = { kind: 'ConfigMap', metadata: { name: 'it' }, data: { colour: '{{ colour }}' } }
  const cwd = folderWith({
    'password.sh': '#!/bin/sh\necho read >> reads; echo sesame\n',
    'play.yml': JSON.stringify([
      {
        ...playOn('localhost', { k8s: { namespace: namespace.name, definition } }),
        vars_prompt: [{ name: 'colour', prompt: 'Which', private: false }],
      },
    ]),
  })
  const args = ['play', 'play.yml', '--confirm', '--vault-password-file', 'password.sh']
  matches(t, await trueup(args, { cwd, env, input: 'yes\n' }), { exitCode: 5, stdout: '', stderr: /needs a terminal/ })
  t.notOk(fs.existsSync(`${cwd}/reads`), 'nothing has run')

  function answering(answer) {
    const terminal = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'
    const options = { cwd, env: { ...cleanEnv, ...env, NO_COLOR: '1' }, extendEnv: false, reject: false }
    const run = execa('python3', ['-c', terminal, process.execPath, bin, ...args], options)
    const colours = ['teal']
    run.stdout.on('data', chunk => {
      if (String(chunk).includes('Which: ')) run.stdin.write(`${colours.pop() ?? 'asked again'}\r`)
      if (String(chunk).includes('Apply this plan?')) run.stdin.write(`${answer}\r`)
    })
    return run
  }
  const { result: declined, writes } = await storedBy(() => answering(''))
  matches(t, declined, {
    exitCode: 1,
    stdout: /PLAY RECAP[^]*\+ {2}colour: teal[^]*Apply this plan[^]*was not applied/,
  })
  t.strictSame(writes, [])
  matches(t, await answering('yes'), { exitCode: 0 })
  t.strictSame((await namespace.get('configmaps', 'it')).data, { colour: 'teal' })
  t.equal(fs.readFileSync(`${cwd}/reads`, 'utf8'), 'read\nread\n', 'once for each command')
})
