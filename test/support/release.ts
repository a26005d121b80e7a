import { gunzipSync } from 'node:zlib'
import { api, call, newNamespace } from './cluster.js'
import { folderWith } from './command.js'
import { configMap, job } from './objects.js'

export const annotated = (object, annotations) => ({
  ...object,
  metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } },
})

export const asHook = (object, events, { weight, policy } = {}) =>
  annotated(object, {
    'helm.sh/hook': events,
    'helm.sh/hook-weight': weight?.toString(),
    'helm.sh/hook-delete-policy': policy,
  })

/** A hook that is not waited for. */
export const mapHook = (name, events, options) => asHook(configMap(name), events, options)

const ending = outcome => ({ 'sandbox.trueup/outcome': outcome })

/** `outcome` tells the simulated node how it ends: Succeeded, Failed, or Running for never. */
export function podHook(name, events, { outcome = 'Succeeded', ...options } = {}) {
  const metadata = { name, annotations: ending(outcome) }
  return asHook({ apiVersion: 'v1', kind: 'Pod', metadata, spec: job(name).spec.template.spec }, events, options)
}

export function jobHook(name, events, { outcome = 'Succeeded', ...options } = {}) {
  const object = job(name, {}, { backoffLimit: 0 })
  object.spec.template.metadata.annotations = ending(outcome)
  return asHook(object, events, options)
}

export const yamlOf = objects => objects.map(object => `---\n${JSON.stringify(object)}\n`).join('')
export const sourceOf = objects => folderWith({ 'all.yaml': yamlOf(objects) })

/** A result's plan, a line for each step. */
export const stepsOf = result =>
  result.plan?.map(({ action, event, kind, name }) => `${event ?? action} ${kind} ${name}`) ?? result

export const recordIn = secret =>
  JSON.parse(gunzipSync(Buffer.from(Buffer.from(secret.data.release, 'base64').toString(), 'base64')))

/** The release `app` in a new namespace, with direct access to what is stored there. */
export async function newRelease() {
  const ns = await newNamespace()
  const args = (objects, more) => ({ name: 'app', namespace: ns.name, src: objects && sourceOf(objects), ...more })
  const records = async () =>
    (await api('GET', `/api/v1/namespaces/${ns.name}/secrets?labelSelector=owner%3Dhelm`)).items
      .map(recordIn)
      .sort((a, b) => a.version - b.version)
  return {
    ns,
    args,
    records,
    deploy: (objects, more, options) => call('release', args(objects, more), options),
    to: (state, more, options) => call('release', args(undefined, { state, ...more }), options),
    statuses: async () => (await records()).map(({ version, info }) => `${version} ${info.status}`),
    names: async plural =>
      (await ns.get(plural)).items.map(each => each.metadata.name).filter(name => name !== 'kube-root-ca.crt'),
  }
}
