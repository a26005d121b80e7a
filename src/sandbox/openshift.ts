import { randomUUID } from 'node:crypto'
import type { Api } from '../kube/client/api.js'
import { resourcesOfCrd } from '../kube/object/crd.js'
import { apiPath } from '../kube/object/resource.js'
import { InputError } from '../values/input-error.js'
import { objectsAt, textAt, type JsonObject } from '../values/json.js'
import type { ControlPlane } from './control-plane.js'
import { clusterConfig, type ConfigObject } from './openshift-config.js'
import { OPENSHIFT_CRDS, configCrd, pluralOf } from './openshift-crds.js'
import { serveRouteHosts } from './route-hosts.js'

/** Adds OpenShift's kinds and settings, and resolves once they all work. */
export async function installOpenShift(api: Api, plane: ControlPlane): Promise<void> {
  const post = (path: string, body: JsonObject): Promise<JsonObject> => api.json({ method: 'POST', path, body })
  const settings = clusterConfig(plane.server, randomUUID())
  const crds = [...OPENSHIFT_CRDS, ...settings.map(({ kind }) => configCrd(kind))]
  await post('/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations', await serveRouteHosts(plane.tls))
  await Promise.all(crds.map(crd => post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crd)))
  for (const { apiVersion, plural } of crds.flatMap(resourcesOfCrd)) {
    await plane.until(async () => {
      const served = objectsAt(await api.json({ path: apiPath(apiVersion) }), 'resources')
      if (!served.some(({ name }) => name === plural)) throw new InputError(`${plural} are not served.`)
    })
  }
  await Promise.all([...settings.map(setting => store(api, setting)), plane.until(() => requireRouteHost(api))])
}

/** For some seconds after a CRD is created, the server delays each POST of its kind by 2 s, but not an apply. */
const APPLY = {
  method: 'PATCH',
  contentType: 'application/apply-patch+yaml',
  query: { fieldManager: 'sandbox' },
} as const

async function store(api: Api, { kind, name = 'cluster', spec = {}, status }: ConfigObject): Promise<void> {
  const head = { apiVersion: 'config.openshift.io/v1', kind, metadata: { name } }
  const path = `${apiPath(head.apiVersion)}/${pluralOf(kind)}/${name}`
  await api.json({ ...APPLY, path, body: { ...head, spec } })
  if (status) await api.json({ ...APPLY, path: `${path}/status`, body: { ...head, status } })
}

async function requireRouteHost(api: Api): Promise<void> {
  const body = { apiVersion: 'route.openshift.io/v1', kind: 'Route', metadata: { name: 'probe' } }
  const path = `${apiPath(body.apiVersion)}/namespaces/default/routes/probe`
  const route = await api.with({ dryRun: true }).json({ ...APPLY, path, body })
  if (!textAt(route, 'spec', 'host')) throw new InputError('A Route gets no host.')
}
