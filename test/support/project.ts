import path from 'node:path'
import { play } from '../../src/api/play.js'
import { cleanEnv, folderWith } from './command.js'

/** A play on these hosts. `tasks` are mappings. */
export const playOn = (hosts, ...tasks) => ({ hosts, connection: 'local', gather_facts: false, tasks })

/** A task that adds the expression's value to `shown`. */
export const show = expression => ({ debug: { msg: `{{ ${expression} }}` } })

/**
 * A folder with these files, where a list or a mapping is written as JSON. `run` plays its play.yml in this process,
 * under its ansible.cfg.
 */
export function project(files) {
  const texts = Object.entries({ 'ansible.cfg': '', ...files }).map(([name, content]) => [
    name,
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  ])
  const folder = folderWith(Object.fromEntries(texts))
  const at = name => path.join(folder, name)
  async function run(env = {}, { playbook = 'play.yml', inventory, ...options } = {}) {
    const [warnings, shown] = [[], []]
    const outcome = await play([at(playbook)], {
      ...options,
      inventory: inventory?.map(source => (source.includes(',') ? source : at(source))),
      env: { PATH: process.env.PATH, HOME: folder, ANSIBLE_CONFIG: folder, ...env },
      onEvent(event) {
        if (event.event === 'warning') warnings.push(event.message.replaceAll(`${folder}/`, ''))
        if (event.event === 'result' && ![undefined, ''].includes(event.result.msg))
          shown.push(structuredClone(event.result.msg))
      },
    })
    const errors = outcome.errors.map(error => error.replaceAll(`${folder}/`, ''))
    return { status: outcome.status, errors, warnings: [...new Set(warnings)], shown }
  }
  return { folder, at, run }
}

/** Runs a playbook in the test's own process. An `ansible.cfg` among the files is its configuration. */
export async function runHere(playbook, { files = {}, env = {}, ...options } = {}) {
  const cwd = folderWith({ 'play.yml': playbook, 'ansible.cfg': '', ...files })
  const events = []
  let output = ''
  const outcome = await play([path.join(cwd, 'play.yml')], {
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
