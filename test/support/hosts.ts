import path from 'node:path'
import { withRuntime } from '../../src/api/runtime.js'
import { completeOptions } from '../../src/playbook/options.js'
import { runPlaybooks } from '../../src/playbook/run/playbook.js'
import { InputError } from '../../src/values/input-error.js'
import { toText } from '../../src/values/text.js'
import { cleanEnv, folderWith } from './command.js'

const MARKS = { ok: '', changed: '', skipped: '?', failed: '!' }

/** A play on every host. `keywords` is the inside of a YAML flow mapping. */
export const onAll = keywords => `- {hosts: all, gather_facts: false, ${keywords.replaceAll('\n', '\n  ')}}\n`

/** A task that shows in the trace as `text`. */
export const say = (text, more = '') => `{debug: {msg: "${text}"}, ${more}}`
export const failOn = (hosts, more = '') => `{name: fail, fail: {}, when: ${isIn(hosts)}, ${more}}`
export const isIn = hosts => `inventory_hostname in '${hosts}'`

/**
 * Runs a playbook in this process, for the hosts a, b and c. `ran` has the exit status, and for each host its tasks:
 * what `debug` printed or else the name, with `!` if it failed and `?` if it was skipped. `order` has them as they came.
 */
export async function runOnHosts(playbook, files = {}, { modules: own = [], ...options } = {}) {
  const playbooks = [path.join(folderWith({ 'site.yml': playbook, ...files }), 'site.yml')]
  const whole = completeOptions({ playbooks, inventory: ['a,b,c'], connection: 'local', env: cleanEnv, ...options })
  const [ran, order, warnings, results] = [{}, [], [], []]
  const listen = event => {
    if (event.event === 'warning') warnings.push(event.message)
    if (event.event !== 'result' || event.task.action === 'meta') return
    const { task, host, status } = event
    const said = task.action === 'debug' && !MARKS[status] && event.result().get('msg')
    const word = (said ? toText(said) : task.name) + MARKS[status]
    ran[host] = ran[host] ? `${ran[host]} ${word}` : word
    order.push(`${host}:${word}`)
    results.push(event.result())
  }
  let error
  const status = await withRuntime(modules => runPlaybooks(whole, modules, listen), { own, env: whole.env }).catch(
    thrown => {
      if (!(thrown instanceof InputError)) throw thrown
      error = thrown
      return thrown.status ?? 1
    },
  )
  return { ran: { status, ...ran }, order, warnings, results, error }
}

/** Each case is its name, a playbook, what it runs, and any files and options. */
export function testRuns(t, cases) {
  for (const [name, playbook, expected, files, options] of cases)
    t.test(name, async t => {
      const { ran, error } = await runOnHosts(playbook, files, options)
      t.strictSame(ran, expected, 'what ran', { said: error?.message })
    })
}
