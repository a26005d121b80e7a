import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { ansibleEnv, skip } from '../support/ansible.js'
import { matches } from '../support/assertions.js'
import { eventually, folderWith, onLocalhost, trueup } from '../support/command.js'
import { runHere } from '../support/project.js'

/** The same ways to go wrong, for each kind of plugin. */
const MISBEHAVE = `import ctypes, os, signal, subprocess, sys, time
def misbehave(how, note=None):
    if how == 'raise': {}['k']
    if how == 'crash': ctypes.string_at(0)
    if how == 'kill': os.kill(os.getpid(), signal.SIGKILL)
    if how == 'orphan': os.kill(os.getppid(), signal.SIGKILL); time.sleep(600)
    if how == 'print': print('noise', end='\\n'); os.system('cat; echo more >&2')
    if how == 'hang':
        child = subprocess.Popen(['sh', '-c', 'trap "" TERM; sleep 600'])
        with open(note + '.part', 'w') as out: out.write(f'{os.getpid()} {os.getppid()} {child.pid}')
        os.rename(note + '.part', note)
        time.sleep(600)
`
const files = {
  'library/module.py': `${MISBEHAVE}from ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({'how': {}, 'note': {}})
misbehave(**module.params)
module.exit_json()`,
  'action_plugins/action_.py': `${MISBEHAVE}from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return misbehave(**self._task.args) or {}`,
  'lookup_plugins/lookup.py': `${MISBEHAVE}from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        return [misbehave(*terms)]`,
  'filter_plugins/filter.py': `${MISBEHAVE}class FilterModule:
    def filters(self): return {'misbehave': misbehave}`,
}
const note = kind => `{{ playbook_dir }}/${kind}.pids`
const TASKS = {
  module: how => `module: {how: ${how}, note: '${note('module')}'}`,
  action_: how => `action_: {how: ${how}, note: '${note('action_')}'}`,
  lookup: how => `debug: {msg: "{{ lookup('lookup', '${how}', playbook_dir ~ '/lookup.pids') }}"}`,
  filter: how => `debug: {msg: "{{ '${how}' | misbehave(playbook_dir ~ '/filter.pids') }}"}`,
}

const pidsIn = file => fs.readFileSync(file, 'utf8').split(' ').map(Number)
function isRunning(pid) {
  try {
    // One that nobody has reaped yet is gone too.
    return process.platform === 'linux'
      ? !/\) Z /.test(fs.readFileSync(`/proc/${pid}/stat`, 'utf8'))
      : process.kill(pid, 0)
  } catch {
    return false
  }
}

t.test('a plugin that goes wrong fails its own task, with its place, and the run goes on', { skip }, async t => {
  const ways = ['raise', 'crash', 'kill', 'orphan', 'print']
  const tasks = Object.values(TASKS).flatMap(task => ways.map(how => `- {${task(how)}, ignore_errors: true}`))
  const { status, results } = await runHere(onLocalhost(tasks.join('\n')), { files, env: ansibleEnv })
  t.equal(status, 0)
  for (const kind of Object.keys(TASKS))
    matches(
      t,
      results.splice(0, ways.length),
      [
        { status: 'failed', result: { msg: new RegExp(`KeyError: 'k' \\(.*/${kind}.py:3\\)`) } },
        { status: 'failed', result: { msg: new RegExp(`killed by SIGSEGV \\(.*/${kind}.py:4\\)`) } },
        { status: 'failed', result: { msg: new RegExp(`killed by SIGKILL \\(.*/${kind}.py\\)`) } },
        { status: 'failed', result: { msg: /killed by SIGKILL/ } },
        { status: 'ok' },
      ],
      kind,
    )
})

t.test('a timeout ends the plugin and its programs, and says where it was', { skip }, async t => {
  const tasks = ['module', 'action_'].map(
    kind => `- ${TASKS[kind]('none')}
- {${TASKS[kind]('hang')}, timeout: 3, ignore_errors: true}
- ${TASKS[kind]('none')}`,
  )
  const run = await runHere(onLocalhost(tasks.join('\n')), { files, env: ansibleEnv })
  const timedOut = [{ status: 'ok' }, { status: 'failed', result: { msg: /Timed out after 3/ } }, { status: 'ok' }]
  matches(t, run, { results: [...timedOut, ...timedOut], warnings: [/module.py:12\./, /action_.py:12\./] })
  const pids = ['module', 'action_'].flatMap(kind => pidsIn(`${run.cwd}/${kind}.pids`))
  // On a busy machine, a process that was killed takes a moment to end.
  await eventually(() => !pids.some(isRunning))
  t.strictSame(pids.filter(isRunning), [])
})

for (const signal of ['SIGINT', 'SIGKILL'])
  t.test(`hosts run at once, and ${signal} leaves no worker`, { skip }, async t => {
    const kinds = Object.keys(TASKS)
    const tasks = kinds.map(kind => `  - {${TASKS[kind]('hang')}, when: inventory_hostname == '${kind}'}`)
    const playbook = `- hosts: all\n  connection: local\n  gather_facts: false\n  strategy: free\n  tasks:\n${tasks.join('\n')}`
    const cwd = folderWith({ ...files, 'play.yml': playbook })
    const running = trueup(['play', 'play.yml', '-i', kinds.join(',')], { cwd, env: ansibleEnv })
    const notes = kinds.map(kind => path.join(cwd, `${kind}.pids`))
    await eventually(() => notes.every(each => fs.existsSync(each)))
    const pids = notes.flatMap(pidsIn)
    t.equal(pids.filter(isRunning).length, 12)
    running.kill(signal)
    await running
    await eventually(() => !pids.some(isRunning))
    t.strictSame(pids.filter(isRunning), [])
  })
