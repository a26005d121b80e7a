import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import which from 'which'
import { matches } from '../support/assertions.js'
import { HEADER } from '../support/blueprint.js'
import { kubeconfig, newNamespace } from '../support/cluster.js'
import { bin, cleanEnv, eventually, folderWith, onLocalhost, processesNaming, recapOf } from '../support/command.js'
import { chartFiles, configMap, helmBinary, newHelmHome } from '../support/helm.js'

const ns = await newNamespace()
/** More than a pipe holds, so it ends only once trueup is reading, and has therefore noted the program. */
const BE_NOTICED = "yes '' | head -c 1000000"
/** It has a child of its own, and neither heeds SIGTERM. Their command lines name the folder. */
const STUBBORN = `#!/bin/sh\n${BE_NOTICED}\ntrap '' TERM\nsh -c 'touch "$0/up"; while [ -d "$0" ]; do sleep 1; done' "$HERE" & wait\n`
const up = '- file: {path: "{{ playbook_dir }}/up", state: touch}\n'
const files = {
  stubborn: STUBBORN,
  'library/mine': `${STUBBORN}# WANT_JSON\n`,
  'filter_plugins/slow.py': `import subprocess\nclass FilterModule:\n  def filters(self): return {'slow': lambda file: subprocess.call([file])}\n`,
  'blueprint.yaml': `${HEADER}node_templates:\n  a:\n    type: cloudify.nodes.Root\n    interfaces: {cloudify.interfaces.lifecycle: {create: stubborn}}`,
  'again.yml': '- set_fact: {a: 1}\n'.repeat(2000),
  ...chartFiles({ 'map.yaml': configMap('a', 'a: b') }),
  'bin/helm': `#!/bin/sh\ncase $1 in install|upgrade|template) exec "$HERE/stubborn";; esac\nexec '${helmBinary}' "$@"\n`,
}

const PROGRAMS = {
  shell: '- shell: ./stubborn; true',
  script: '- script: stubborn',
  'an async job': '- {command: ./stubborn, async: 300, poll: 0}\n- pause: {minutes: 5}',
  'a pipe lookup': `- debug: {msg: "{{ lookup('pipe', './stubborn') }}"}`,
  'a validator': '- copy: {content: private, dest: "{{ playbook_dir }}/scratch/file", validate: "./stubborn %s"}',
  "the user's module": '- mine: {password: private}',
  'a Python filter': `- debug: {msg: "{{ './stubborn' | slow }}"}`,
  "a blueprint's script": '- blueprint: {src: blueprint.yaml, name: a, state_file: state.json}',
  helm: `- helm: {name: a, namespace: ${ns.name}, chart_ref: ./chart, values: {a: private}}`,
  "a release's chart": `- release: {name: b, namespace: ${ns.name}, src: chart, engine: helm, values: {a: private}}`,
}
const WAITS = {
  pause: `${up}- pause: {minutes: 5}`,
  'the delay of until': '- {shell: "echo >>tries; touch up", until: false, retries: 5, delay: 300}',
  wait_for: `${up}- wait_for: {path: never, timeout: 300}`,
  'a watch': `- k8s_info: {kind: Namespace, name: default}\n${up}- k8s_info: {kind: Pod, namespace: ${ns.name}, name: never, wait: true, wait_timeout: 300}`,
  'a long loop': `${up}- {set_fact: {a: "{{ range(9999) | sum }}"}, loop: "{{ range(200000) | list }}"}`,
  'many tasks': `${up}- {include_tasks: again.yml, loop: "{{ range(500) | list }}"}`,
  'a long template': `${up}- debug: {msg: "{% for a in range(900000) %}{% set b = range(9999) | sum %}{% endfor %}"}`,
}

function start(tasks, { header = '', flags = [], through = command => command } = {}) {
  const cwd = folderWith({ ...files, 'play.yml': onLocalhost(`${tasks}\n- file: {path: after, state: touch}`, header) })
  const scratch = `${cwd}/scratch`
  fs.mkdirSync(scratch)
  const env = { ...cleanEnv, ...newHelmHome(), KUBECONFIG: kubeconfig, TMPDIR: scratch, HERE: cwd }
  env.ANSIBLE_ASYNC_DIR = `${cwd}/jobs`
  env.PATH = `${cwd}/bin:${env.PATH}`
  const [program, ...args] = through([process.execPath, bin, 'play', 'play.yml', ...flags])
  const run = execa(program, args, { cwd, env, extendEnv: false, reject: false, forceKillAfterDelay: false })
  const has = file => fs.existsSync(`${cwd}/${file}`)
  const isClean = () =>
    eventually(async () => !(await processesNaming(cwd)).length && !fs.readdirSync(scratch).length, 'nothing is left')
  return { run, cwd, has, isClean }
}

async function interrupted(t, tasks, signal) {
  const { run, cwd, has, isClean } = start(tasks)
  await eventually(() => has('up'))
  run.kill(signal)
  const { stdout, exitCode } = await run
  // A run that does not stop by itself within three seconds is ended with no recap.
  if (signal !== 'SIGKILL') matches(t, [exitCode, recapOf(stdout)], [99, { localhost: Object }], 'there is a recap')
  t.notOk(has('after'), 'no later task runs')
  t.ok(await isClean())
  if (has('tries')) t.equal(fs.readFileSync(`${cwd}/tries`, 'utf8'), '\n', 'nor another try')
}

t.jobs = 6
for (const [index, [name, tasks]] of Object.entries(PROGRAMS).entries())
  for (const signal of ['SIGKILL', index % 2 ? 'SIGINT' : 'SIGTERM'])
    t.test(
      `${signal} during ${name}`,
      { skip: name.includes('Python') && !which.sync('python3', { nothrow: true }) },
      t => interrupted(t, tasks, signal),
    )
for (const [index, [name, tasks]] of Object.entries(WAITS).entries())
  t.test(`a signal during ${name}`, t => interrupted(t, tasks, index % 2 ? 'SIGINT' : 'SIGTERM'))

for (const [ending, last] of [
  ['a normal end', 'file: {path: up, state: touch}'],
  ['kill -9', 'command: ./stubborn'],
])
  t.test(`a daemon that a finished task has left survives ${ending}`, async t => {
    const daemon = '(until [ -e go ] || [ ! -d "$HERE" ]; do sleep 0.1; done; sleep 0.5; touch lived) >/dev/null 2>&1 &'
    const { run, cwd, has } = start(`- shell: ${daemon}\n- ${last}`)
    await eventually(() => has('up'))
    if (ending === 'kill -9') run.kill('SIGKILL')
    await run
    await eventually(async () => !(await processesNaming(cwd)).length)
    fs.writeFileSync(`${cwd}/go`, '')
    t.ok(await eventually(() => has('lived')))
  })

for (const flag of ['--inventory', '--vault-password-file'])
  for (const signal of ['SIGKILL', 'SIGINT'])
    t.test(`${signal} during the script of ${flag}`, async t => {
      const script = `${folderWith({ slow: `#!/bin/sh\n${BE_NOTICED}\ntouch up\nwhile [ -d "$HERE" ]; do sleep 0.1; done` })}/slow`
      const { run, has } = start('- ping:', { flags: [flag, script] })
      await eventually(() => has('up'))
      run.kill(signal)
      if (signal === 'SIGINT') matches(t, await run, { exitCode: 99, stderr: '[ERROR]: Interrupted by SIGINT.' })
      t.ok(await eventually(async () => !(await processesNaming(script)).length))
    })

const ON_TERMINAL = 'import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))'
for (const [name, tasks, header] of [
  ['vars_prompt', '- ping:', 'vars_prompt: [{name: a, prompt: Which, default: b}]'],
  ['pause', '- pause: {prompt: Which}', ''],
])
  t.test(
    `Ctrl-C at the prompt of ${name} is no answer`,
    { skip: !which.sync('python3', { nothrow: true }) },
    async t => {
      const { run, has } = start(tasks, { header, through: command => ['python3', '-c', ON_TERMINAL, ...command] })
      run.stdout.on('data', chunk => String(chunk).includes('Which') && run.stdin.write('\x03'))
      matches(t, await run, { exitCode: 99, stdout: /PLAY RECAP/ })
      t.notOk(has('after'))
    },
  )
