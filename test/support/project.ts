import path from 'node:path'
import { play } from '../../src/api/play.js'
import { folderWith } from './command.js'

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
        if (event.event === 'result' && ![undefined, ''].includes(event.result.msg)) shown.push(structuredClone(event.result.msg))
      },
    })
    const errors = outcome.errors.map(error => error.replaceAll(`${folder}/`, ''))
    return { status: outcome.status, errors, warnings: [...new Set(warnings)], shown }
  }
  return { folder, at, run }
}
