import fs from 'node:fs'
import t from 'tap'
import { Processes } from '../../../src/machine/processes/processes.js'
import { cleanEnv, eventually, folderWith, processesNaming } from '../../support/command.js'

function start(script, { check = false, ...options } = {}) {
  const cwd = folderWith()
  const controller = new AbortController()
  const processes = new Processes({ cwd, env: cleanEnv, signal: controller.signal }, check)
  return { cwd, controller, finished: processes.run('sh', ['-c', script, cwd], options) }
}

t.test('the standard streams can be opened by name', async t => {
  const { finished } = start('echo one; cat /dev/stdin >/dev/stdout; echo oops >/dev/stderr', { input: 'two' } as {})
  t.strictSame(await finished, { rc: 0, stdout: 'one\ntwo', stderr: 'oops\n' })
})

t.test('an abort ends the children too, even those that ignore SIGTERM', async t => {
  const { cwd, controller, finished } = start(`sh -c 'trap "" TERM; touch up; while :; do sleep 1; done' "$0" & wait`)
  await eventually(() => fs.existsSync(`${cwd}/up`))
  controller.abort(new Error('time is up'))
  await t.rejects(finished, { message: 'time is up' })
  t.ok(await eventually(async () => (await processesNaming(cwd)).length === 0))
})

t.test('a job in the background outlives the task, and does not hold it up', async t => {
  const { cwd, finished } = start('(until [ -e go ] || [ ! -d "$0" ]; do sleep 0.1; done; touch done) & echo started')
  t.strictSame(await finished, { rc: 0, stdout: 'started\n', stderr: '' })
  fs.writeFileSync(`${cwd}/go`, '')
  t.ok(await eventually(() => fs.existsSync(`${cwd}/done`)))
})

t.test('guards', async t => {
  await t.rejects(start('yes').finished, /printed over 64 MiB/)
  await t.rejects(start('true', { check: true }).finished, /Refusing to run sh in check mode/)
})
