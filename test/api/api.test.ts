import { getEventListeners } from 'node:events'
import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import * as api from 'trueup'
import { contains, matches } from '../support/assertions.js'
import { relay, storedBy, uniqueName } from '../support/cluster.js'
import { cleanEnv as env, folderWith, onLocalhost, play, root } from '../support/command.js'

const { defineModule, invokeModule, runPlaybook, ModuleFailure } = api
const playbook = (tasks, files = {}) => `${folderWith({ 'play.yml': onLocalhost(tasks), ...files })}/play.yml`
const answering = (name, answer) => defineModule({ name, arguments: {}, run: () => ({ answer }) })

async function resultsOf(file, options = {}) {
  const results = []
  const onEvent = event => event.event === 'result' && results.push(event.result)
  return { ...(await runPlaybook(file, { env, onEvent, ...options })), results }
}

t.strictSame(Object.keys(api), ['ModuleFailure', 'defineModule', 'invokeModule', 'runPlaybook'], 'the whole surface')

t.test('the quickstart is forecast, runs, and then changes nothing', async t => {
  const options = { env: { ...env, KUBECONFIG: relay.kubeconfig }, extraVars: { project: uniqueName() } }
  const run = more => runPlaybook(`${root}/playbooks/quickstart.yml`, { ...options, ...more })
  const { result: checked, writes } = await storedBy(() => run({ check: true }))
  t.strictSame(writes, [])
  const changes = [checked, await run(), await run()].map(({ status, recap }) => [status, recap.localhost.changed])
  t.strictSame(changes.flat(), [0, 2, 0, 2, 0, 0])
  const namespace = { kind: 'Namespace', name: options.extraVars.project }
  matches(t, await invokeModule('k8s', namespace, { env: options.env }), {
    changed: false,
    result: { kind: 'Namespace' },
  })
})

t.test('a failure is an outcome', async t => {
  matches(t, await resultsOf(playbook('- fail: {msg: no}')), { status: 2, recap: { localhost: { failed: 1 } } })
  matches(t, await resultsOf(playbook('- nope:\n- nada:')), {
    status: 4,
    errors: [/play.yml:\d+:\d+: .*'nope'/, /'nada'/],
  })
  matches(t, await resultsOf('missing.yml'), { status: 1, errors: [/missing\.yml/] })
  matches(t, await invokeModule('nope'), { failed: true, msg: /no module 'nope'/ })
})

t.test('a wrong call rejects', async t => {
  const file = playbook('- ping:')
  await t.rejects(runPlaybook(file, { chek: true }), /no option 'chek'.*check/)
  await t.rejects(invokeModule('ping', {}, { checkMode: true }), /no option 'checkMode'/)
  await t.rejects(invokeModule('ping', []), /must be an object/)
  await t.rejects(runPlaybook(file, { modules: [{ name: 'x' }] }), /needs a name and a run/)
  await t.rejects(runPlaybook(file, { modules: [answering('debug', 1)] }), /own actions/)
})

t.test('extraVars are data', async t => {
  const { results } = await resultsOf(playbook('- debug: {var: text}'), { extraVars: { text: '{{ 1 + 1 }}' } })
  t.equal(results[0].text, '{{ 1 + 1 }}')
})

t.test('runs share no module and no would-be password', async t => {
  const library = answer => ({ 'library/ping.js': `export default { run: () => ({ answer: ${answer} }) }` })
  const runs = await Promise.all([
    resultsOf(playbook('- ping:', library(1))),
    resultsOf(playbook('- ping:', library(2))),
    resultsOf(playbook('- ping:', library(3)), { modules: [answering('ping', 4)] }),
  ])
  t.strictSame(
    runs.map(run => run.results[0].answer),
    [1, 2, 4],
  )
  t.equal((await invokeModule('ping', {}, { modules: [answering('ping', 5)] })).answer, 5)
  t.equal((await resultsOf(playbook('- ping:'))).results[0].ping, 'pong')

  const file = playbook(`- debug: {msg: "{{ lookup('password', 'p') | hash }}"}`)
  const drawn = async () => (await resultsOf(file, { check: true })).results[0].msg
  t.not(await drawn(), await drawn())
})

t.test('a signal, or a listener that throws, stops the run', async t => {
  const file = playbook('- {pause: {minutes: 5}, ignore_errors: true}\n- file: {path: reached, state: touch}')
  const stop = new AbortController()
  const onEvent = ({ event }) => event === 'task' && stop.abort()
  matches(t, await runPlaybook(file, { env, signal: stop.signal, onEvent }), { status: 99 })
  matches(t, await runPlaybook(file, { env, signal: stop.signal }), { status: 99 })
  matches(t, await invokeModule('ping', {}, { signal: stop.signal }), { failed: true })
  t.strictSame(getEventListeners(stop.signal, 'abort'), [])
  await t.rejects(runPlaybook(file, { env, onEvent: event => event.event === 'task' && event.no.such }), TypeError)
  t.notOk(fs.existsSync(file.replace('play.yml', 'reached')))
})

t.test('it prints only when asked, and leaves the exit status alone', async t => {
  const program = `
    import { runPlaybook } from 'trueup'
    await runPlaybook(process.argv[1])
    await runPlaybook('missing.yml')
    console.log('quiet so far')
    await runPlaybook(process.argv[1], { output: process.stdout })`
  const args = ['--input-type=module', '-e', program, playbook('- fail:')]
  const { all } = await execa(process.execPath, args, { cwd: root, env, extendEnv: false, all: true })
  matches(t, all, /^quiet so far\n[^]*PLAY RECAP[^]*failed=1/)
})

t.test("a ModuleFailure's details reach the result, under the API and under the command", async t => {
  const run = () => Promise.reject(new ModuleFailure('no', { rc: 7 }))
  matches(t, await invokeModule('own', {}, { modules: [{ name: 'own', run }] }), { failed: true, msg: 'no', rc: 7 })
  const own = `import { ModuleFailure } from 'trueup'
    export default { run() { throw new ModuleFailure('no', { rc: 7 }) } }`
  contains(t, (await play(onLocalhost('- own:'), { files: { 'library/own.js': own } })).stdout, '"rc": 7')
})
