import packageJson from '../../package.json' with { type: 'json' }
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import type { Cluster } from '../../src/kube/cluster.js'
import type { Identity } from '../../src/kube/login/identity.js'
import { ApiError } from '../../src/kube/object/errors.js'
import { apiPath } from '../../src/kube/object/resource.js'
import { defineModule } from '../../src/module/define.js'
import { MASK } from '../../src/module/secrets/secrets.js'
import { objectsAt, parseJson, textAt, type JsonObject } from '../../src/values/json.js'

export default defineModule({
  name: 'k8s_cluster_info',
  summary: "Describe a cluster's version and the APIs that it serves",
  arguments: {
    invalidate_cache: { type: 'bool', default: true, description: 'Has no effect: the answer is always fresh.' },
    ...CONNECTION_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: {
    apis: 'By API version, then by kind: name, singular_name, short_names, categories, namespaced and preferred.',
    unavailable_apis: 'The API versions that are registered but do not answer.',
    connection: 'host, cert_file, ssl_ca_cert, verify_ssl, proxy, username, and password (masked).',
    version: "client is trueup's version, and server.kubernetes what the server says of its own.",
  },
  examples: `
- k8s_cluster_info:
  register: cluster

- debug: {msg: This is OpenShift}
  when: "'route.openshift.io/v1' in cluster.apis"`,

  async run(args, ctx) {
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const [kubernetes, apis] = await Promise.all([cluster.api.json({ path: '/version' }), describeApis(cluster)])
    const version = { client: packageJson.version, server: { kubernetes } }
    return { ...apis, connection: describeConnection(cluster.login.identity), version }
  },
})

async function describeApis(cluster: Cluster): Promise<JsonObject> {
  const groups = objectsAt(await cluster.api.json({ path: '/apis' }), 'groups')
  const preferred = new Set(['v1', ...groups.map(group => textAt(group, 'preferredVersion', 'groupVersion'))])
  const versions = groups.flatMap(group => objectsAt(group, 'versions').map(each => textAt(each, 'groupVersion') ?? ''))
  const answers = await Promise.all(
    ['v1', ...versions].map(async version => [version, await entriesOf(cluster, version)] as const),
  )
  const apis = new Map(answers.map(([version, entries = []]) => [version, entries]))
  for (const { apiVersion, kind, plural: name, namespaced } of cluster.wouldBeKinds) {
    if (!apis.has(apiVersion)) preferred.add(apiVersion)
    apis.set(apiVersion, [{ kind, name, namespaced }, ...(apis.get(apiVersion) ?? [])])
  }
  const served = [...apis].filter(([, entries]) => entries.length)
  return {
    apis: Object.fromEntries(served.map(([version, entries]) => [version, byKind(entries, preferred.has(version))])),
    unavailable_apis: answers.filter(([, entries]) => !entries).map(([version]) => version),
  }
}

/** An aggregated API whose backend is down, as metrics often is, must not hide the others, nor be waited for. */
async function entriesOf(cluster: Cluster, apiVersion: string): Promise<JsonObject[] | undefined> {
  const request = { path: apiPath(apiVersion) }
  const isDown = (error: unknown): boolean =>
    apiVersion !== 'v1' && error instanceof ApiError && [403, 404, 503].includes(error.status)
  const list = await cluster.api.once(request).then(parseJson, (error: unknown) => {
    if (!isDown(error)) return cluster.api.json(request)
    cluster.warn(`The API ${apiVersion} is registered but does not answer, so it is left out.`)
    return undefined
  })
  return list === undefined
    ? undefined
    : objectsAt(list, 'resources').filter(entry => !textAt(entry, 'name')?.includes('/'))
}

function byKind(entries: JsonObject[], preferred: boolean): JsonObject {
  const described = entries.map(({ name, namespaced, singularName, shortNames = [], categories = [], ...entry }) => {
    const kind = textAt(entry, 'kind') ?? ''
    const singular_name = singularName || kind.toLowerCase()
    return [kind, { categories, name, namespaced, preferred, short_names: shortNames, singular_name }] as const
  })
  return Object.fromEntries(described)
}

function describeConnection({ server, cluster, user }: Identity): JsonObject {
  return {
    cert_file: user['client-certificate'] ?? null,
    host: server,
    password: user.password ? MASK : null,
    proxy:
      textAt(cluster, 'proxy-url')
        ?.replace(/\/\/[^/]*@/, `//${MASK}@`)
        .replace(/\/$/, '') ?? null,
    ssl_ca_cert: cluster['certificate-authority'] ?? null,
    username: user.username ?? null,
    verify_ssl: !cluster['insecure-skip-tls-verify'],
  }
}
