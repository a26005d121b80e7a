import path from 'node:path'
import { runPlaybook } from '../../src/index.js'
import { cleanEnv, folderWith } from './command.js'

/** Runs a playbook in the test's own process. An `ansible.cfg` among the files is its configuration. */
export async function runHere(playbook, { files = {}, env = {}, ...options } = {}) {
  const cwd = folderWith({ 'play.yml': playbook, 'ansible.cfg': '', ...files })
  const events = []
  let output = ''
  const outcome = await runPlaybook(path.join(cwd, 'play.yml'), {
    ...options,
    env: { ...cleanEnv, ANSIBLE_CONFIG: path.join(cwd, 'ansible.cfg'), ...env },
    onEvent: event => events.push(event),
    output: { write: text => (output += text) },
  })
  const of = name => events.filter(({ event }) => event === name)
  const local = text => text.replaceAll(`${cwd}/`, '')
  return {
    status: outcome.status,
    errors: outcome.errors.map(local),
    warnings: of('warning').map(({ message }) => local(message)),
    results: of('result'),
    recap: of('recap')[0],
    output: local(output),
    cwd,
  }
}
