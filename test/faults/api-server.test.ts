import { text } from 'node:stream/consumers'
import t from 'tap'
import { api, kubeconfig } from '../support/cluster.js'
import { TASKS, newEstate } from '../support/estate.js'
import { directTo, startRelay } from '../support/relay.js'

// helm talks to the server by itself, so its faults are met below.
const OURS = Object.keys(TASKS).filter(name => name !== 'helm')
const refusal = status => ({ status, body: { kind: 'Status', code: status, message: `Injected ${status}.` } })
const landing = async forward => text(await forward())

async function rival({ method, url }) {
  if (method === 'PATCH' || method === 'PUT')
    await api('PATCH', url.split('?')[0], { metadata: { annotations: { rival: String(Math.random()) } } })
}

const FAULTS = {
  '429': () => refusal(429),
  '500': () => refusal(500),
  '503': () => refusal(503),
  'a drop before the request lands': () => 'drop',
  'a drop after it lands': (_request, forward) => landing(forward).then(() => 'drop'),
  'a 504 after it lands': (_request, forward) => landing(forward).then(() => refusal(504)),
  'another writer': rival,
}

async function relayFor(t) {
  const relay = await startRelay(directTo(kubeconfig))
  t.teardown(() => relay.close())
  return relay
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

async function undisturbed(names) {
  const estate = await newEstate(names)
  for (const v of ['one', 'two']) await estate.play(kubeconfig, v)
  return estate.contents()
}

t.jobs = 4
const expected = await undisturbed(OURS)

for (const [name, fault] of Object.entries(FAULTS))
  t.test(`${name}: the run converges, and counts each change once`, async t => {
    const [relay, estate] = [await relayFor(t), await newEstate(OURS)]
    const all = { ok: OURS.length, changed: OURS.length }
    for (const [v, recap] of [
      ['one', all],
      ['two', all],
      ['two', { ok: OURS.length }],
    ]) {
      const struck = striking(relay, fault)
      const run = await estate.play(relay.kubeconfig, v)
      t.same(run.recap, recap, `${struck.size} requests struck`, { output: run.output })
    }
    t.same(await estate.contents(), expected)
  })
