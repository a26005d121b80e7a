import { randomBytes } from 'node:crypto'
import { text } from 'node:stream/consumers'
import { execa } from 'execa'
import t from 'tap'
import { findCli } from '../../src/kube/login/proxy.js'
import { programFolder } from '../../src/sandbox/folders.js'
import { parseJson, stringifyJson } from '../../src/values/json.js'
import { cleanEnv, folderWith, sharedSandbox } from './command.js'
import { callModule } from './modules.js'
import { directTo, startRelay } from './servers/relay.js'

/** A file that runs on its own starts the sandbox, and leaves it up for the next. */
export const kubeconfig = process.env.TEST_KUBECONFIG ?? (await sharedSandbox('up'))
const send = directTo(kubeconfig)

/** All that `call` sends passes through here. */
export const relay = await startRelay(send)
t.teardown(() => relay.close())
t.beforeEach(() => {
  relay.intercept = undefined
  relay.requests.length = 0
})

/** A relay for one test alone, so that tests can run side by side. */
export async function ownRelay(t, options) {
  const own = await startRelay(send, options)
  t.teardown(() => own.close())
  return own
}

/** Asks the server itself, with none of our client code. A 404 gives undefined. */
export async function api(method, url, body) {
  const headers = {
    'content-type':
      method === 'PATCH' ? `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json` : 'application/json',
  }
  const response = await send(url, { method, headers, body: body && stringifyJson(body) })
  const answer = parseJson(await text(response))
  if (response.statusCode === 404 && method === 'GET') return undefined
  if (response.statusCode >= 300) throw new Error(`${method} ${url}: ${answer.message}`)
  return answer
}

const GROUPS = {
  'apps/v1': 'deployments statefulsets daemonsets replicasets',
  'batch/v1': 'jobs cronjobs',
  'autoscaling/v2': 'horizontalpodautoscalers',
  'rbac.authorization.k8s.io/v1': 'roles rolebindings',
  'apps.openshift.io/v1': 'deploymentconfigs',
  'build.openshift.io/v1': 'buildconfigs',
  'image.openshift.io/v1': 'imagestreams',
  'route.openshift.io/v1': 'routes',
  'template.openshift.io/v1': 'templates',
}

export const uniqueName = () => `test-${randomBytes(4).toString('hex')}`

/** A new namespace, with direct access to its objects by plural and name. */
export async function newNamespace() {
  const name = uniqueName()
  await api('POST', '/api/v1/namespaces', { metadata: { name } })
  const url = (plural, object) => {
    const group = Object.keys(GROUPS).find(each => GROUPS[each].split(' ').includes(plural))
    return `${group ? `/apis/${group}` : '/api/v1'}/namespaces/${name}/${plural}${object ? `/${object}` : ''}`
  }
  return {
    name,
    get: (plural, object) => api('GET', url(plural, object)),
    create: (plural, body) => api('POST', url(plural), body),
    patch: (plural, object, body) => api('PATCH', url(plural, object), body),
    delete: (plural, object) => api('DELETE', url(plural, object)),
  }
}

export const call = (name, args, options = {}) =>
  callModule(name, args, { ...options, env: { KUBECONFIG: relay.kubeconfig, ...options.env } })

/** The writes that were not dry runs, among the requests that `action` made. */
export async function storedBy(action) {
  const start = relay.requests.length
  const result = await action()
  return {
    result,
    writes: relay.requests
      .slice(start)
      .filter(request => request.stores)
      .map(({ method, url }) => `${method} ${url}`),
  }
}

const headersOf = result => [result.diff ?? []].flat().map(diff => diff.after_header)

/** Check, run, run again: the forecast matches, check stores nothing, and the second run changes nothing. */
export async function converges(t, name, args, options = {}) {
  const { result: check, writes } = await storedBy(() => call(name, args, { ...options, check: true }))
  t.strictSame(writes, [], 'check mode stores nothing')
  t.strictSame(
    [check.failed, check.changed],
    [undefined, true],
    `check mode forecasts a change ${check.failed ? check.msg : ''}`,
  )
  const run = await call(name, args, options)
  t.strictSame([run.failed, run.changed], [undefined, true], `the run makes a change ${run.failed ? run.msg : ''}`)
  t.strictSame(headersOf(check), headersOf(run), 'to the objects that were forecast')
  await isUnchanged(t, name, args, options)
  return run
}

export async function isUnchanged(t, name, args, options = {}) {
  for (const check of [true, false]) {
    const again = await call(name, args, { ...options, check })
    t.strictSame(
      [again.failed, again.changed],
      [undefined, false],
      `${check ? 'checking' : 'running'} again changes nothing`,
      { again },
    )
  }
}

export const kubectl = (args, input = '') =>
  execa(findCli(`${process.env.PATH}:${programFolder(process.env)}`), [...args, '--cache-dir', folderWith()], {
    input,
    env: { ...cleanEnv, KUBECONFIG: kubeconfig },
    extendEnv: false,
  })
