import { setImmediate } from 'node:timers/promises'
import t from 'tap'
import { defineModule } from '../../../src/module/define.js'
import { contains, matches } from '../../support/assertions.js'
import { failOn, onAll, runOnHosts, say } from '../../support/hosts.js'

const SEVEN = ['a,b,c,d,e,f,g']

/** Runs a play whose task `busy` waits until `expected` hosts are in it. Gives the most that were. */
async function mostAtOnce(expected, keywords, files) {
  let [now, most] = [0, 0]
  let release
  const full = new Promise(resolve => (release = resolve))
  const busy = defineModule({
    name: 'busy',
    summary: 'Count callers',
    examples: '',
    arguments: {},
    async run() {
      most = Math.max(most, ++now)
      if (now === expected) release()
      await full
      for (let turn = 0; turn < 20; turn++) await setImmediate()
      now--
      return {}
    },
  })
  const modules = [{ name: 'busy', aliases: [], load: () => Promise.resolve(busy) }]
  const { ran } = await runOnHosts(onAll(keywords), files, { modules, inventory: SEVEN, forks: 4 })
  return [ran.status, most]
}

for (const strategy of ['linear', 'free', 'ansible.builtin.host_pinned'])
  t.test(`${strategy} keeps to --forks and to throttle, in an include too`, async t => {
    const head = `strategy: ${strategy}, tasks: `
    t.strictSame(await mostAtOnce(4, `${head}[{busy: {}}, {busy: {}}]`), [0, 4])
    t.strictSame(await mostAtOnce(4, `${head}[{busy: {}, throttle: 6}]`), [0, 4])
    t.strictSame(await mostAtOnce(1, `${head}[{block: [{busy: {}}], throttle: 1}]`), [0, 1])
    t.strictSame(
      await mostAtOnce(2, `${head}[{include_tasks: f.yml}]`, { 'f.yml': '[{busy: {}, throttle: 2}]' }),
      [0, 2],
    )
  })

t.test('a free host gives up its fork between tasks, and a pinned one keeps it', async t => {
  const orderUnder = async strategy =>
    (await runOnHosts(onAll(`strategy: ${strategy}, tasks: [${say(1)}, ${say(2)}]`), {}, { forks: 1 })).order.join(' ')
  t.equal(await orderUnder('free'), 'a:1 b:1 c:1 a:2 b:2 c:2')
  t.equal(await orderUnder('host_pinned'), 'a:1 a:2 b:1 b:2 c:1 c:2')
})

t.test('under free, the keywords that tie hosts together have no effect, and each says so', async t => {
  const tasks = `[${say('once', 'run_once: true')}, ${failOn('a', 'any_errors_fatal: true')}, ${say('after')}]`
  const { ran, warnings } = await runOnHosts(onAll(`strategy: free, max_fail_percentage: 0, tasks: ${tasks}`))
  t.strictSame(ran, { status: 2, a: 'once fail!', b: 'once fail? after', c: 'once fail? after' })
  const named = [...new Set(warnings.map(text => text.split("'")[1]))]
  t.strictSame(named, ['max_fail_percentage', 'run_once', 'any_errors_fatal'])
})

t.test('an error that ends the run stops the other free hosts', async t => {
  const tasks = `[${say(1, 'changed_when: true, notify: missing')}, ${say(2)}]`
  const { ran } = await runOnHosts(onAll(`strategy: host_pinned, tasks: ${tasks}`), {}, { forks: 1 })
  t.strictSame(ran, { status: 1, a: '1' })
})

t.test('every pinned host starts at --start-at-task', async t => {
  const play = onAll(`strategy: host_pinned, tasks: [${failOn('abc')}, ${say('go', 'name: go')}]`)
  const { ran } = await runOnHosts(play, {}, { forks: 1, startAtTask: 'go' })
  t.strictSame(ran, { status: 0, a: 'go', b: 'go', c: 'go' })
})

t.test('a strategy that a template gives is checked', async t => {
  const { error } = await runOnHosts(onAll(`strategy: "{{ 'carefree' }}", tasks: [${say(1)}]`))
  contains(t, error.message, "not 'carefree'")
})

async function stepped(answers, keywords) {
  const prompts = []
  const ask = prompt => Promise.resolve(answers[prompts.push(prompt) - 1])
  return { prompts, ...(await runOnHosts(onAll(keywords), {}, { step: true, ask, inventory: ['a,b'] })) }
}

const STEPS = `handlers: [${say('h', 'name: h')}], tasks: [{meta: noop},
  ${[1, 2, 3].map(n => say(n, `name: t${n}, changed_when: true, notify: h`)).join(', ')}]`

t.test('--step asks once for each task and handler, until told to continue', async t => {
  const asked = await stepped(['Y', '', 'no', 'yes'], STEPS)
  t.strictSame(asked.ran, { status: 0, a: '1 h', b: '1 h' })
  t.strictSame(
    asked.prompts,
    ['TASK: t1', 'TASK: t2', 'TASK: t3', 'HANDLER: h'].map(what => `Perform task: ${what} (N)o/(y)es/(c)ontinue: `),
  )
  matches(t, await stepped(['n', 'c'], STEPS), { ran: { a: '2 3 h', b: '2 3 h' }, prompts: [/t1/, /t2/] })
})

t.test('--step asks for each free host, and stops when there is no answer', async t => {
  const free = await stepped(['n', 'c'], `strategy: free, ${STEPS}`)
  matches(t, free, { ran: { a: '2 3 h', b: '1 2 3 h' }, prompts: [/t1 on a /, /t1 on b /] })
  const cut = await stepped(['y'], STEPS)
  t.strictSame(cut.ran, { status: 1, a: '1', b: '1' })
  contains(t, cut.error.message, '--step got no answer')
})
