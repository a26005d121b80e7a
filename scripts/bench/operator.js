// The operator's rows, for a role of five k8s tasks. CPU and memory are read from /proc, so they need Linux.
import assert from 'node:assert/strict'
import fs from 'node:fs'
import path from 'node:path'
import { createInterface } from 'node:readline'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { dump } from 'js-yaml'
import pMap from 'p-map'
import { median } from './measure.js'
import { objectsOf } from './objects.js'

const TRUEUP = path.join(import.meta.dirname, '../../dist/trueup.cjs')
/** The operator listens on no port. */
const QUIET = ['--health-probe-bind-address=0', '--metrics-bind-address=0']
const GROUP = 'bench.example'
/** Linux counts CPU time in hundredths of a second. */
const TICK_MS = 10
/** How many resources take turns in the runs that find nothing to do. */
const TAKING_TURNS = 20

/** Yields each row's title and figure. */
export async function* operatorRows({ dir, env, resources, reconciles }) {
  const api = await apiOf(env.KUBECONFIG)
  await api('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', CRD)
  await until(() => api('GET', `/apis/${GROUP}/v1/apps`).catch(() => false))
  const cwd = writeProject(dir)
  async function* scene(namespace, count, args, rows) {
    await api('POST', '/api/v1/namespaces', { metadata: { name: namespace } })
    const app = n => ({ apiVersion: `${GROUP}/v1`, kind: 'App', metadata: { name: `app-${n}` }, spec: {} })
    const create = n => api('POST', `/apis/${GROUP}/v1/namespaces/${namespace}/apps`, app(n))
    await pMap(Array(count).keys(), create, { concurrency: 8 })
    const operator = startOperator(args, { cwd, env: { ...env, WATCH_NAMESPACE: namespace } })
    try {
      await operator.until(() => operator.converged.size === count)
      yield* rows(operator)
    } finally {
      await operator.stop()
    }
  }

  yield* scene('repair', 1, [], async function* (operator) {
    const url = '/api/v1/namespaces/repair/configmaps/app-0'
    const seconds = []
    // The operator takes ten repairs in a row for a tug of war, and slows down.
    for (let n = 0; n < 9; n++) {
      await sleep(500)
      const began = performance.now()
      await api('DELETE', url)
      await operator.until(() => api('GET', url).catch(() => false))
      seconds.push((performance.now() - began) / 1000)
    }
    const [usual, longest] = [median(seconds), Math.max(...seconds)].map(each => each.toFixed(2))
    yield ['A deleted ConfigMap is back', `${usual} s, at most ${longest} s`]
  })

  yield* scene('steady', TAKING_TURNS, ['--reconcile-period=1ms'], async function* (operator) {
    const [first, cpu, changed] = [operator.runs, operator.cpuMs(), operator.changed]
    const megabytes = []
    for (let tenth = 1; tenth <= 10; tenth++) {
      await operator.until(() => operator.runs >= first + (reconciles * tenth) / 10)
      megabytes.push(operator.megabytes('VmRSS'))
    }
    assert.ok(operator.changed - changed <= TAKING_TURNS, 'the runs did not converge')
    yield ['CPU for a converged reconcile', `${((operator.cpuMs() - cpu) / (operator.runs - first)).toFixed(1)} ms`]
    yield [`Memory after each tenth of ${reconciles} reconciles`, `${megabytes.join(', ')} MB`]
  })

  yield* scene('many', resources, [], async function* (operator) {
    const figure = `${operator.megabytes('VmHWM')} MB, in ${Math.round(operator.seconds())} s`
    yield [`Peak memory while ${resources} new resources converge`, figure]
  })
}

function startOperator(args, options) {
  const child = execa(process.execPath, [TRUEUP, 'operator', ...QUIET, ...args], {
    ...options,
    extendEnv: false,
    stdin: 'ignore',
    stderr: 'inherit',
    buffer: false,
    reject: false,
  })
  const began = performance.now()
  const proc = name => fs.readFileSync(`/proc/${child.pid}/${name}`, 'utf8')
  let fault
  const operator = {
    runs: 0,
    changed: 0,
    converged: new Set(),
    seconds: () => (performance.now() - began) / 1000,
    megabytes: field => Math.round(Number(new RegExp(`${field}:\\s+(\\d+)`).exec(proc('status'))[1]) / 1024),
    cpuMs() {
      const [user, system] = proc('stat').split(') ')[1].split(' ').slice(11)
      return (Number(user) + Number(system)) * TICK_MS
    },
    until: probe =>
      until(() => {
        assert.equal(fault, undefined)
        return probe()
      }),
    stop() {
      child.kill()
      return child
    },
  }
  child.on('exit', () => (fault ??= 'The operator has ended.'))
  createInterface({ input: child.stdout }).on('line', line => {
    const { msg, name, outcome, tasks } = JSON.parse(line)
    if (msg !== 'reconciled') return
    if (outcome === 'failed' || tasks.ok !== 5) fault ??= line
    operator.runs++
    operator.changed += Number(outcome === 'changed')
    operator.converged.add(name)
  })
  return operator
}

async function until(probe) {
  while (!(await probe())) await sleep(10)
}

/** Loaded only on demand: the tests' code changes PATH. */
async function apiOf(kubeconfig) {
  const send = (await import('../../test/support/servers/relay.js')).directTo(kubeconfig)
  return async (method, url, body) => {
    const response = await send(url, { method, body: JSON.stringify(body) })
    const answer = await text(response)
    assert.ok(response.statusCode < 300, answer)
    return answer
  }
}

function writeProject(dir) {
  const cwd = path.join(dir, 'operator')
  const objects = JSON.stringify(objectsOf(5, '{{ ansible_operator_meta.namespace }}'))
  const { name } = JSON.parse(objects)[0].metadata
  const definitions = JSON.parse(objects.replaceAll(name, '{{ ansible_operator_meta.name }}'))
  // A sandbox has too few addresses for a thousand Services.
  definitions.find(each => each.kind === 'Service').spec.clusterIP = 'None'
  fs.mkdirSync(path.join(cwd, 'roles/app/tasks'), { recursive: true })
  const write = (file, value) => fs.writeFileSync(path.join(cwd, file), dump(value))
  write('watches.yaml', [{ group: GROUP, version: 'v1', kind: 'App', role: 'app' }])
  write(
    'roles/app/tasks/main.yml',
    definitions.map(definition => ({ 'kubernetes.core.k8s': { definition } })),
  )
  fs.writeFileSync(path.join(cwd, 'ansible.cfg'), '[defaults]\ngathering = explicit\n')
  return cwd
}

const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } }
const CRD = {
  metadata: { name: `apps.${GROUP}` },
  spec: {
    group: GROUP,
    scope: 'Namespaced',
    names: { kind: 'App', plural: 'apps' },
    versions: [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }],
  },
}
