import fs from 'node:fs'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { eventually, folderWith, onLocalhost, processesNaming, trueup } from '../../support/command.js'

/** It also ends when the test's folder is removed. */
const AWAIT_GO = 'while [ -d "$HERE" ] && [ ! -e "$HERE/go" ]; do sleep 0.1; done'
const files = {
  talk: `#!/bin/sh\n${AWAIT_GO}\necho out; echo err >&2; cat; test -e "$0" && exit "$1"\n`,
  flood: `#!/bin/sh\n${AWAIT_GO}\nhead -c 70000000 /dev/zero | tr '\\0' x >&2 && echo survived\n`,
  stubborn: `#!/bin/sh\ntrap '' TERM\nsh -c 'touch "$0/up"; ${AWAIT_GO}' "$HERE" & wait\n`,
  'library/mine': `#!/bin/sh\n# WANT_JSON\n${AWAIT_GO}\necho "{\\"given\\": $(cat "$1"), \\"warnings\\": [\\"careful\\"]}"\n`,
}

function project(t, tasks = '') {
  const cwd = folderWith({ ...files, 'play.yml': onLocalhost(tasks) })
  const [jobs, scratch] = [`${cwd}/jobs`, folderWith()]
  const env = { HERE: cwd, TMPDIR: scratch, ANSIBLE_ASYNC_DIR: jobs }
  const go = () => fs.writeFileSync(`${cwd}/go`, '')
  t.teardown(go)
  const read = file => JSON.parse(fs.readFileSync(file, 'utf8'))
  return {
    cwd,
    jobs,
    go,
    read,
    run: (...args) => trueup(args, { cwd, env }),
    resultOf: id => eventually(() => [read(`${jobs}/${id}`)].find(content => content.finished !== false)),
    isClean: () => eventually(async () => !(await processesNaming(cwd)).length && !fs.readdirSync(scratch).length),
  }
}

t.test('programs outlive a run that has failed, and a later run finds their results', async t => {
  const { cwd, jobs, go, read, run, resultOf, isClean } = project(
    t,
    `
- {command: ./talk 0, args: {stdin: in}, async: 3600, poll: 0, register: a}
- {script: talk 3, async: 3600, poll: 0, register: b}
- {raw: ./talk 0, async: 3600, poll: 0, register: c}
- {mine: {x: 1}, async: 3600, poll: 0, register: d}
- {shell: ./flood, async: 3600, poll: 0, register: e}
- {command: ./missing, async: 3600, poll: 0, register: f}
- {async_status: {jid: "{{ f.ansible_job_id }}"}, register: lost, until: lost is finished, retries: 600, delay: 0.1, failed_when: lost.rc | default(2) != 2}
- copy: {dest: ids.json, content: "{{ [a, b, c, d, e, f] | map(attribute='ansible_job_id') | to_json }}"}
- {wait_for: {path: ids.json, delay: 1}, async: 3600, poll: 0}
- fail:`,
  )
  t.equal((await run('play', 'play.yml')).exitCode, 2, 'it ends, and closes its pipes, before any job may')
  const ids = read(`${cwd}/ids.json`)
  const inProcess = fs.readdirSync(jobs).filter(id => !ids.includes(id))
  matches(
    t,
    inProcess.map(id => read(`${jobs}/${id}`)),
    [{ failed: false }],
    'a job that is no program was awaited',
  )
  const running = await run('run', 'localhost', '-m', 'async_status', '-a', `jid=${ids[0]}`)
  matches(t, running.stdout, /"finished": false/)

  go()
  const results = await Promise.all(ids.map(resultOf))
  t.ok(await isClean())
  t.strictSame(
    [jobs, `${jobs}/${ids[0]}`].map(file => fs.statSync(file).mode & 0o777),
    [0o700, 0o600],
  )
  t.equal(results[4].stdout, 'survived')

  const later = `
- {async_status: {jid: "{{ item }}"}, loop: ${JSON.stringify([...ids.toSpliced(4, 1), '../ids.json'])}, register: all, ignore_errors: true}
- copy: {dest: results.json, content: "{{ all.results | to_json }}"}
- async_status: {jid: ${ids[0]}, mode: cleanup}`
  fs.writeFileSync(`${cwd}/later.yml`, onLocalhost(later))
  t.equal((await run('play', 'later.yml')).exitCode, 0)
  matches(t, read(`${cwd}/results.json`), [
    { finished: true, changed: true, failed: false, cmd: ['./talk', '0'], stdout: 'out\nin', stderr: 'err' },
    { finished: true, failed: true, rc: 3, stdout: 'out\n' },
    { finished: true, failed: false, rc: 0, stderr_lines: ['err'] },
    { finished: true, failed: false, given: { x: 1 } },
    { finished: true, failed: true, rc: 2 },
    { failed: true, msg: 'could not find job' },
  ])
  t.notOk(fs.existsSync(`${jobs}/${ids[0]}`))
})

t.test("an ad-hoc job's process group is ended at its time limit", async t => {
  const { jobs, run, resultOf, isClean } = project(t)
  t.equal((await run('run', 'localhost', '-B', '3', '-P', '0', '-a', './stubborn')).exitCode, 0)
  matches(t, await resultOf(fs.readdirSync(jobs)[0]), { failed: true, msg: /Timed out after 3 second/ })
  t.ok(await isClean())
})

t.test('a job outlives a run that an error stops, and needs no async_dir', async t => {
  const { cwd, go, run, isClean } = project(
    t,
    `
- {shell: ./talk 0 && touch lived, async: 3600, poll: 0, vars: {ansible_async_dir: talk/jobs}}
- {command: 'true', notify: missing}`,
  )
  matches(t, await run('play', 'play.yml'), { exitCode: 1, all: /Cannot write in \S+talk\/jobs/ })
  go()
  t.ok(await eventually(() => fs.existsSync(`${cwd}/lived`)))
  t.ok(await isClean())
})
