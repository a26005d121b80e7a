import t from 'tap'
import { api, ownRelay } from '../support/cluster.js'
import { TASKS, newSampleApp, undisturbed } from '../support/workloads/sample-app.js'
import { loseAnswer, refusal } from '../support/servers/relay.js'

// helm talks to the server by itself, and has only the retries that it brings.
const OURS = Object.keys(TASKS).filter(name => name !== 'helm')

async function rival({ method, url }) {
  if (method === 'PATCH' || method === 'PUT')
    await api('PATCH', url.split('?')[0], { metadata: { annotations: { rival: String(Math.random()) } } })
}

const FAULTS = {
  '429': () => refusal(429),
  '500': () => refusal(500),
  '503': () => refusal(503),
  'a drop before the request lands': () => 'drop',
  'a drop after it lands': loseAnswer,
  'a 504 after it lands': (request, forward) => loseAnswer(request, forward).then(() => refusal(504)),
  'another writer': rival,
}

/** Strikes each request the first time that it is made. A server that has never answered is not waited for. */
function striking(relay, fault) {
  const struck = new Set()
  relay.requests.length = 0
  relay.intercept = (request, forward) => {
    const key = `${request.method} ${request.url} ${/"name":"(.*?)"/.exec(request.body)?.[1]}`
    if (relay.requests.length === 1 || struck.has(key)) return undefined
    struck.add(key)
    return fault(request, forward)
  }
  return struck
}

t.jobs = 4
const expected = await undisturbed(OURS, ['one', 'two'])

for (const [name, fault] of Object.entries(FAULTS))
  t.test(`${name}: the run converges, and counts each change once`, async t => {
    const [relay, app] = [await ownRelay(t), await newSampleApp(OURS)]
    const all = { ok: OURS.length, changed: OURS.length }
    for (const [v, recap] of [
      ['one', all],
      ['two', all],
      ['two', { ok: OURS.length }],
    ]) {
      const struck = striking(relay, fault)
      const run = await app.play(relay.kubeconfig, v)
      t.strictSame(run.recap, recap, `${struck.size} requests struck`, { output: run.output })
    }
    t.strictSame(await app.contents(), expected)
  })
