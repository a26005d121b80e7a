import fs from 'node:fs'
import { isDeepStrictEqual } from 'node:util'
import omit from 'lodash/omit.js'
import pick from 'lodash/pick.js'
import { api, call, storedBy, uniqueName } from './cluster.js'
import { folderWith } from './command.js'
import { SOURCES } from './generators/rules.js'
import { KINDS } from './generators/tasks.js'
import { newHelmHome } from './helm.js'
import { newRuntime } from './modules.js'

const MOVING = ['status', 'metadata.resourceVersion', 'metadata.generation', 'metadata.managedFields']
const env = newHelmHome()

/** What the server holds of a task's object, less what moves by itself. */
async function stored(namespace, { kind, name, args }) {
  if (!kind) return undefined
  const object = await api('GET', `${KINDS[kind].replace('*', `namespaces/${namespace}`)}/${name}`)
  const owned = object?.metadata.managedFields?.find(({ operation }) => operation === 'Apply')?.fieldsV1
  return [object && omit(object, MOVING), args.server_side_apply && owned]
}

const verdictOf = ({ failed, changed }) => (failed ? 'failed' : changed ? 'changed' : 'ok')

/** Less what the server allocates: addresses, and the name of a pod's token volume. */
const contentOf = ({ result }) =>
  JSON.parse(JSON.stringify(pick(result, 'data', 'spec', 'metadata.labels')), (key, value) =>
    /^(clusterIPs?|nodePort|volumes|volumeMounts)$/.test(key) ? undefined : value,
  )

export const tally = { sequences: 0, ok: 0, changed: 0, failed: 0, verified: 0, estimated: 0, unknown: 0 }

const LOCKS = '/api/v1/namespaces/kube-public/configmaps'

/** Two node ports from the band that the server allocates last. A ConfigMap keeps other tests off them. */
async function reservePorts(port = 30_040) {
  try {
    await api('POST', LOCKS, { metadata: { name: `ports-${port}` } })
    return port
  } catch (error) {
    if (!/already exists/.test(error.message)) throw error
    return reservePorts(port + 2)
  }
}

/** A new namespace and folder. In a task, `@ns` stands for the namespace, and `@port1` and `@port2` for node ports. */
async function newWorkspace() {
  const [namespace, cwd, runtime] = [uniqueName(), folderWith(SOURCES), newRuntime()]
  const port = await reservePorts()
  const perform = ({ module, args, isLocal }, check) => {
    const text = JSON.stringify(isLocal ? args : { namespace, ...args })
    const filled = text.replaceAll('@ns', namespace).replace(/"@port(\d)"/g, (_, n) => String(port + Number(n)))
    return call(module, JSON.parse(filled), { cwd, env, ...(check && { check: 'forecast', runtime }) })
  }
  const createNamespace = check => perform({ module: 'k8s', args: { kind: 'Namespace', name: namespace } }, check)
  const files = () =>
    fs.readdirSync(cwd).flatMap(name => (name.endsWith('.yml') ? fs.readFileSync(`${cwd}/${name}`) : []))
  async function close() {
    await runtime.close()
    for (const url of [
      `/api/v1/namespaces/${namespace}/services`,
      `/api/v1/namespaces/${namespace}/pods`,
      `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/tins.${namespace}.example`,
      `/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/${namespace}`,
      `/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/${namespace}`,
      `${LOCKS}/ports-${port}`,
    ])
      if (await api('GET', url)) await api('DELETE', url)
  }
  return { namespace, perform, createNamespace, files, close }
}

/**
 * Checks the tasks, runs them, and gives both results of each. `history` is what really ran before; with none, even the
 * namespace is only forecast. With `isExact`, an estimate must be right too.
 */
export async function verifyForecast({ history, tasks, isExact = false }) {
  const { namespace, perform, createNamespace, files, close } = await newWorkspace()
  tally.sequences++
  try {
    if (history) await createNamespace()
    for (const task of history ?? []) await perform(task)

    const [forecasts, pairs, filesBefore] = [[], [], files()]
    const { writes } = await storedBy(async () => {
      await createNamespace(true)
      for (const task of tasks) forecasts.push(await perform(task, true))
    })
    if (writes.length) throw new Error(`Check mode sent ${writes[0]}.`)
    if (!isDeepStrictEqual(files(), filesBefore)) throw new Error('Check mode wrote a file.')

    await createNamespace()
    for (const [index, task] of tasks.entries()) {
      const before = await stored(namespace, task)
      const pair = [forecasts[index], await perform(task)]
      const differs = !isDeepStrictEqual(before, await stored(namespace, task))
      const [[expected, verdict], [{ forecast: grade }, { changed }]] = [pair.map(verdictOf), pair]
      const fault = text =>
        new Error(`Task ${index}: ${text}. ${JSON.stringify(pair.map(each => each.msg ?? each.diff))}`)
      if (task.kind && changed !== differs)
        throw fault(`${verdict}, though the object ${differs ? 'differs' : 'is the same'}`)
      // A failure and a file task have no grade.
      const isSure = grade === 'verified' || grade === undefined
      if (expected !== verdict && (isExact || isSure))
        throw fault(`${expected} was forecast (${grade}), and ${verdict} came`)
      if (isSure && task.module === 'k8s' && !isDeepStrictEqual(...pair.map(contentOf)))
        throw fault('another object came')
      pairs.push(pair)
      for (const key of grade ? [verdict, grade] : [verdict]) tally[key]++
      // A play would end here, and the forecast has gone on from a write that was never made.
      if (verdict === 'failed' && expected !== 'failed') break
    }
    return pairs
  } finally {
    await close()
  }
}
