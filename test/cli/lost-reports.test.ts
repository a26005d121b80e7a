import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import { matches } from '../support/assertions.js'
import { bin, cleanEnv, folderWith, onLocalhost } from '../support/command.js'

const TASKS = `
- debug: {msg: "{{ 'x' * 5000 }}"}
  ignore_errors: true
- file: {path: done, state: touch}`

/** Runs a shell line in which "$@" is trueup. */
async function shell(line, tasks = TASKS) {
  const cwd = folderWith({ 'play.yml': onLocalhost(tasks) })
  const options = { cwd, env: cleanEnv, extendEnv: false, reject: false, input: '' }
  const { exitCode, stderr } = await execa('bash', ['-c', line, 'bash', process.execPath, bin], options)
  return { exitCode, stderr, isDone: fs.existsSync(`${cwd}/done`) }
}

t.test(
  'a report that cannot be written fails the run, which still finishes',
  { skip: !fs.existsSync('/dev/full') },
  async t => {
    for (const [line, name] of [
      ['"$@" play play.yml >/dev/full', 'standard output'],
      ['"$@" play play.yml --output json --detailed-exitcode >/dev/full', 'standard output'],
      ['"$@" play play.yml --junit /dev/full', '/dev/full'],
      ['ANSIBLE_LOG_PATH=/dev/full "$@" play play.yml', '/dev/full'],
      [`echo '{"path": "done", "state": "touch"}' | "$@" module file >/dev/full`, 'standard output'],
    ])
      t.strictSame(
        await shell(line),
        { exitCode: 1, stderr: `[ERROR]: Cannot write ${name}: no space left on device.`, isDone: true },
        line,
      )
    matches(t, await shell('"$@" play play.yml --junit /dev/full', '- fail:'), { exitCode: 2, stderr: /Cannot write/ })
  },
)

t.test('so does one whose last write is cut short', async t => {
  const line = `ulimit -f 1; echo '{"src": "/bin/sh"}' | "$@" module slurp >out`
  matches(t, await shell(line), { exitCode: 1, stderr: /Cannot write standard output/ })
})

t.test('a reader that leaves early is no failure', async t => {
  t.strictSame(await shell('set -o pipefail; "$@" play play.yml | true'), { exitCode: 0, stderr: '', isDone: true })
})

t.test('a log that cannot be opened is only a warning', async t => {
  const run = await shell('ANSIBLE_LOG_PATH=. "$@" play play.yml')
  matches(t, run, { exitCode: 0, stderr: /^\[WARNING\]: Cannot write .* not logged/, isDone: true })
})

t.test("a report's folder that cannot be made is an error, even where mkdir blames its parent", async t => {
  const run = await shell('timeout -s KILL 60 "$@" play play.yml --junit /proc/missing/reports/junit.xml')
  matches(t, run, { exitCode: 1, stderr: /^\[ERROR\]: Cannot write \/proc\/missing/, isDone: false })
})
