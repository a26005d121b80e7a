// Counts serial round trips, which the machine's noise does not change. A wave is a request that starts with none in flight.
import fs from 'node:fs'
import path from 'node:path'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { TEMPLATE, objectsOf, playOf } from './objects.js'

const TRUEUP = path.join(import.meta.dirname, '../../dist/trueup.cjs')
const ROUND_TRIP_MS = 30
/** Discovery and schemas belong to the start-up, and a watch stays open. */
const UNCOUNTED = /^\/(version|openapi\/.*|api(\/v1)?|apis(\/[^/]+){0,2})(\?|$)|[?&]watch=/

/** Each gives the tasks for some objects. */
const IN_ONE_TASK = {
  k8s: definition => [{ k8s: { definition } }],
  oc_process: (objects, namespace) => [
    { oc_process: { namespace, content: { ...TEMPLATE, parameters: [], objects } } },
  ],
  release(objects, namespace, dir) {
    const src = path.join(dir, 'release.yml')
    fs.writeFileSync(src, objects.map(each => JSON.stringify(each)).join('\n---\n'))
    return [{ release: { name: 'bench', namespace, src } }]
  },
}
const asLoop = loop => [{ k8s: { definition: '{{ item }}' }, loop }]
const oneEach = objects => objects.map(definition => ({ k8s: { definition } }))

const relabelled = object => ({
  ...object,
  metadata: { ...object.metadata, labels: { ...object.metadata.labels, edition: 'second' } },
})

/** Yields each row's title and figure. */
export async function* waveRows({ dir, env }) {
  // Loaded only on demand: the tests' code changes PATH.
  const { directTo, startRelay } = await import('../../test/support/servers/relay.js')
  const relay = await startRelay(directTo(env.KUBECONFIG))
  let [waves, inFlight, namespaces] = [0, 0, 0]
  relay.intercept = async ({ url }, forward) => {
    if (UNCOUNTED.test(url)) return undefined
    if (inFlight++ === 0) waves++
    try {
      await sleep(ROUND_TRIP_MS)
      const response = await forward()
      return { status: response.statusCode, body: await json(response) }
    } finally {
      inFlight--
    }
  }
  const wavesOf = async tasks => {
    const file = path.join(dir, 'waves.json')
    fs.writeFileSync(file, JSON.stringify(playOf(tasks)))
    waves = 0
    const options = { env: { ...env, KUBECONFIG: relay.kubeconfig }, extendEnv: false, stdin: 'ignore' }
    await execa(process.execPath, [TRUEUP, 'play', file], options)
    return waves
  }
  const placed = async count => {
    const namespace = `waves-${namespaces++}`
    await wavesOf([{ k8s: { kind: 'Namespace', name: namespace } }])
    return [objectsOf(count, namespace), namespace]
  }
  try {
    for (const [module, tasksFor] of Object.entries(IN_ONE_TASK)) {
      const [objects, namespace] = await placed(30)
      yield [`30 objects in one ${module} task, first run`, await wavesOf(tasksFor(objects, namespace, dir))]
      yield ['The same, all changed', await wavesOf(tasksFor(objects.map(relabelled), namespace, dir))]
    }
    for (const [title, count, tasksFor] of [
      ['A k8s loop of 30 items, converged', 30, asLoop],
      ['50 one-object k8s tasks, converged', 50, oneEach],
    ]) {
      const tasks = tasksFor((await placed(count))[0])
      await wavesOf(tasks)
      yield [title, await wavesOf(tasks)]
    }
  } finally {
    relay.close()
  }
}
