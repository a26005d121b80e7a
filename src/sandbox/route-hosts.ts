import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import https from 'node:https'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { dig, objectAt, parseJson, stringifyJson, textAt, type JsonObject } from '../values/json.js'
import { APPS_DOMAIN } from './openshift-config.js'

/**
 * Serves the admission webhook that gives a Route its host, and gives the object that registers it. A controller would
 * be too late: OpenShift has the host in the answer to the create, and in a dry run.
 */
export async function serveRouteHosts(tls: { cert: Buffer; key: Buffer }): Promise<JsonObject> {
  const server = https.createServer(tls, (request, response) => {
    void text(request)
      .then(body => response.setHeader('content-type', 'application/json').end(stringifyJson(review(body))))
      .catch(() => response.destroy())
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}/`
  const rule = { apiGroups: ['route.openshift.io'], apiVersions: ['v1'], resources: ['routes'] }
  return {
    metadata: { name: 'trueup-sandbox-route-hosts' },
    webhooks: [
      {
        name: 'route-hosts.sandbox.trueup',
        clientConfig: { url, caBundle: tls.cert.toString('base64') },
        rules: [{ ...rule, operations: ['CREATE', 'UPDATE'] }],
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
      },
    ],
  }
}

function review(body: string): JsonObject {
  const request = objectAt(parseJson(body), 'request')
  const patch = Buffer.from(stringifyJson(patchFor(request))).toString('base64')
  const response = { uid: request.uid, allowed: true, patchType: 'JSONPatch', patch }
  return { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview', response }
}

function patchFor(request: JsonObject): JsonObject[] {
  const [metadata, spec] = [objectAt(request, 'object', 'metadata'), objectAt(request, 'object', 'spec')]
  // With a subdomain, each router picks a host of its own.
  if (spec.host || spec.subdomain) return []
  const withHost = (host: string): JsonObject => ({ op: 'add', path: '/spec', value: { ...spec, host } })
  const former = textAt(request, 'oldObject', 'spec', 'host')
  if (former) return [withHost(former)]

  // The server would generate the name only after admission.
  const prefix = textAt(metadata, 'generateName')
  const name = textAt(metadata, 'name') || (prefix && `${prefix}${randomBytes(3).toString('hex').slice(1)}`)
  if (!name || dig(request, 'oldObject')) return []
  const annotations = { ...objectAt(metadata, 'annotations'), 'openshift.io/host.generated': 'true' }
  return [
    withHost(`${name.replaceAll('.', '-')}-${textAt(request, 'namespace')}.${APPS_DOMAIN}`),
    { op: 'add', path: '/metadata/name', value: name },
    { op: 'add', path: '/metadata/annotations', value: annotations },
  ]
}
