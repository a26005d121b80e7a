// Targets on the tests' sshd, for calling src/remote with no playbook and no Ansible.
import { Agents } from '../../src/remote/agents.js'
import { Shell } from '../../src/remote/shell.js'
import { cleanEnv } from '../support/command.js'

export const targetOn = (sshd, connection = {}, become) => ({
  host: 'far',
  connection: {
    kind: 'ssh',
    program: sshd.file('bin/ssh'),
    address: '127.0.0.1',
    timeout: 60,
    checksHostKey: true,
    usesTerminal: true,
    retries: 0,
    args: [],
    moreArgs: [],
    controlFolder: sshd.file('cp'),
    ...connection,
  },
  become: become && {
    method: 'sudo',
    program: 'sudo',
    user: 'root',
    flags: ['-H', '-S', '-n'],
    timeout: 60,
    ...become,
  },
})

export const SHARED = ['-o', 'ControlMaster=auto', '-o', 'ControlPersist=60s']

export const shellOn = (target, { env = {}, signal = new AbortController().signal } = {}) =>
  new Shell(target, { ...cleanEnv, ...env }, signal)

/** What the work gives, or the class and message of its error. */
export const outcome = work => work.catch(error => `${error.constructor.name.replace(/\d+$/, '')}: ${error.message}`)

/** What a line prints, with no agent. */
export const say = (target, line, options) =>
  outcome(
    shellOn(target, options)
      .run(line)
      .then(({ stdout }) => stdout.toString().trim()),
  )

/** Gives a function like `say` that goes through agents, which end with the test. */
export function agentsFor(t) {
  const agents = new Agents(cleanEnv)
  t.teardown(() => agents.close())
  const run = async (target, line, { pythons = [['python3']], env = {}, signal } = {}) => {
    const task = { call: 'shell.run', args: { line, data: '', in_login_shell: false } }
    const answer = await agents.run({ target, pythons, env }, { key: 'shell', task }, { signal })
    return 'value' in answer ? Buffer.from(answer.value.stdout, 'base64').toString().trim() : answer
  }
  return Object.assign((...args) => outcome(run(...args)), { agents })
}
