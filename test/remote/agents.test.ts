import fs from 'node:fs'
import t from 'tap'
import { matches } from '../support/assertions.js'
import { eventually, folderWith, processesNaming } from '../support/command.js'
import { skip, startSshd } from './sshd.js'
import { SHARED, agentsFor, targetOn } from './targets.js'

const sshd = !skip && (await startSshd())
t.teardown(() => sshd && sshd.stop())

/** Makes every agent seem to have been silent for a minute. */
function letTimePass(t) {
  const now = performance.now.bind(performance)
  t.capture(performance, 'now', () => now() + 60_000)
}

t.test('one login serves every task, until it is reset', { skip }, async t => {
  const [run, target] = [agentsFor(t), targetOn(sshd, { args: SHARED })]
  const first = await run(target, 'echo $SSH_CONNECTION')
  letTimePass(t)
  t.equal(await run(target, 'echo $SSH_CONNECTION'), first)
  t.strictSame([sshd.logins(), sshd.commands()], [1, 1])
  await run.agents.reset(target)
  t.equal(await run(target, 'echo in'), 'in')
  t.equal(sshd.logins(), 2)
})

t.test('a pipe that breaks in mid-task is reported, and the task is not repeated', { skip }, async t => {
  const [run, target, folder] = [agentsFor(t), targetOn(sshd, { args: SHARED, retries: 3 }), folderWith()]
  const sleep = `sleep 601.${sshd.port}`
  const running = run(target, `echo ran >>${folder}/log; ${sleep}`)
  await eventually(() => fs.existsSync(`${folder}/log`))
  sshd.signal('KILL')
  matches(t, await running, /^Unreachable: The connection to far broke during the task, which may have run/)
  await eventually(async () => (await processesNaming(sleep)).length === 0)
  t.equal(await run(target, `cat ${folder}/log`), 'ran')
})

for (const signal of ['KILL', 'STOP'])
  t.test(`a pipe whose far end got SIG${signal} between tasks is opened again`, { skip }, async t => {
    const [run, target] = [agentsFor(t), targetOn(sshd, { args: ['-o', 'ConnectTimeout=60', ...SHARED], timeout: 1 })]
    t.equal(await run(target, 'echo one'), 'one')
    sshd.signal(signal)
    t.teardown(() => sshd.signal('KILL'))
    letTimePass(t)
    t.equal(await run(target, 'echo two'), 'two')
  })

t.test("a task's time-out ends its programs, and spares the agent", { skip }, async t => {
  const [run, target, stop] = [agentsFor(t), targetOn(sshd), new AbortController()]
  const sleep = `sleep 602.${sshd.port}`
  const running = run(target, `trap '' TERM; ${sleep} & ${sleep}; true`, { signal: stop.signal })
  await eventually(async () => (await processesNaming(sleep)).filter(line => line.startsWith('sleep')).length === 2)
  const logins = sshd.logins()
  stop.abort()
  await running
  await eventually(async () => (await processesNaming(sleep)).length === 0)
  t.strictSame([await run(target, 'echo in'), sshd.logins()], ['in', logins])
})

t.test('a host keeps four agents', { skip }, async t => {
  const [run, target] = [agentsFor(t), targetOn(sshd, { args: SHARED })]
  const launch = TZ => ({ target, pythons: [['python3']], env: { TZ } })
  for (const zone of 'abcdae') t.equal(await run(target, 'echo $TZ', launch(zone)), zone)
  t.strictSame(
    'abcde'.split('').filter(zone => run.agents.has(launch(zone))),
    ['a', 'c', 'd', 'e'],
  )
})

t.test('a Python that is missing, old, silent or no Python at all gets a clear error', { skip }, async t => {
  const [run, target] = [agentsFor(t), targetOn(sshd, { args: SHARED })]
  const under = (...pythons) => run(target, 'true', { pythons })
  matches(t, await under(['none'], ['nor-this']), /^InputError: Python on far did not start.*Install it with a raw/)
  matches(t, await under(['/no/python']), /^InputError: Python on far did not start.*\/no\/python.*not found/)
  const old = "import sys; sys.version_info, sys.version = (3, 6), '3.6.8 (default)'; exec(sys.argv[-1])"
  matches(t, await under(['python3', '-c', old]), /did not start as Python 3.7 or later\. It is Python 3\.6\.8\.$/)

  const saying = text => ['sh', '-c', `echo trueup worker ready; read a; read b; echo '${text}'; exec cat >/dev/null`]
  for (const text of ['{broken', '{"output": 7, "data": ""}', '{"output": 1, "data": 5}'])
    matches(t, await under(saying(text)), /^Unreachable: .*It sent something that is no message/)
  matches(t, await under(saying('1/{"isStale": true}')), /^InputError: Python keeps ending/)
  matches(t, await under(saying('{"exit": 0}')), { exit: 0 })

  const stop = new AbortController()
  const mark = `${folderWith()}/started`
  const silent = run(target, 'true', {
    pythons: [['sh', '-c', `touch ${mark}; exec cat >/dev/null`]],
    signal: stop.signal,
  })
  await eventually(() => fs.existsSync(mark))
  stop.abort(new Error('late'))
  t.equal(await silent, 'Error: late')
})
