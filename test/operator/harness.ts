import { createInterface } from 'node:readline'
import { execa } from 'execa'
import { api, kubeconfig, uniqueName } from '../support/cluster.js'
import { bin, cleanEnv, eventually } from '../support/command.js'

/** An operator of the tests listens on no port. */
const QUIET = ['--health-probe-bind-address=0', '--metrics-bind-address=0']

export const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true }

/** Custom kinds in a group of their own, each with the schema of its status. */
export async function newKinds(t, statuses) {
  const group = `${uniqueName()}.example`
  const crds = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions'
  for (const [kind, status] of Object.entries(statuses)) {
    const plural = `${kind.toLowerCase()}s`
    const schema = { openAPIV3Schema: { type: 'object', properties: { spec: OPEN, status } } }
    const versions = [{ name: 'v1', served: true, storage: true, subresources: { status: {} }, schema }]
    const spec = { group, scope: 'Namespaced', names: { kind, plural }, versions }
    await api('POST', crds, { metadata: { name: `${plural}.${group}` }, spec })
    t.teardown(() => api('DELETE', `${crds}/${plural}.${group}`))
  }
  const count = Object.keys(statuses).length
  const served = () => api('GET', `/apis/${group}/v1`).catch(() => undefined)
  await eventually(async () => (await served())?.resources.length === 2 * count)
  const of = (kind, namespace) => {
    const url = `/apis/${group}/v1/namespaces/${namespace.name}/${kind.toLowerCase()}s`
    return {
      create: (name, spec = {}, metadata = {}) =>
        api('POST', url, { apiVersion: `${group}/v1`, kind, metadata: { name, ...metadata }, spec }),
      get: name => api('GET', `${url}/${name}`),
      patch: (name, body) => api('PATCH', `${url}/${name}`, body),
      delete: name => api('DELETE', `${url}/${name}`),
    }
  }
  return { group, of }
}

/** `runs(name)` are the log's lines about a resource, and `run(name, n)` waits for the nth of them, from 1. */
export function startOperator(t, { cwd, args = [], env = {} }) {
  const child = execa(process.execPath, [bin, 'operator', ...QUIET, ...args], {
    cwd,
    env: { ...cleanEnv, KUBECONFIG: kubeconfig, ANSIBLE_GATHERING: 'explicit', ...env },
    extendEnv: false,
    reject: false,
    stdin: 'ignore',
  })
  const lines = []
  createInterface({ input: child.stdout }).on('line', line => lines.push(JSON.parse(line)))
  let ended
  const exit = child.then(result => (ended = result))
  const stop = (signal = 'SIGTERM') => {
    child.kill(signal)
    return exit
  }
  t.teardown(() => stop('SIGKILL'))
  const runs = name => lines.filter(line => line.msg === 'reconciled' && line.name === name)
  const until = probe =>
    eventually(() => {
      if (ended) throw new Error(`The operator has ended: ${ended.stderr}`)
      return probe()
    }, probe).catch(error => {
      throw Object.assign(error, { log: lines.slice(-5) })
    })
  return { lines, runs, until, run: (name, n = 1) => until(() => runs(name)[n - 1]), stop, exit }
}

/** Each condition by its type. */
export const conditionsOf = resource =>
  Object.fromEntries((resource.status?.conditions ?? []).map(each => [each.type, each]))

/** A task that writes a ConfigMap named after the resource. `data` is a YAML mapping. */
export const configMapTask = (data, suffix = '') => `
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: '{{ ansible_operator_meta.name }}${suffix}', namespace: '{{ ansible_operator_meta.namespace }}'}
      data: ${data}`
