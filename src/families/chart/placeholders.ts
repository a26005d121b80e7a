import { withValue, type Path } from '../../values/json-edit.js'
import { dig, objectsAt, type JsonObject } from '../../values/json.js'

/** Charts write a blank, or a lone line break in base64, where a certificate is to be put later. */
const isBlank = (value: unknown): boolean => value === '' || value === 'Cg=='
const IN_WEBHOOK = ['clientConfig', 'caBundle']
const CERTIFICATES: Path[] = [
  ['spec', 'caBundle'],
  ['spec', 'conversion', 'webhook', ...IN_WEBHOOK],
  ...['tls.crt', 'tls.key', 'ca.crt'].map(key => ['data', key]),
]

/** Keeps the certificates that a hook or a controller has filled in: blanking them as drift would break the release. */
export function keepCertificates(manifest: JsonObject, live: JsonObject): JsonObject {
  const keep = (object: JsonObject, path: Path, from: JsonObject | undefined): JsonObject =>
    isBlank(dig(object, ...path)) && dig(from, ...path) ? withValue(object, path, dig(from, ...path)) : object
  const kept = CERTIFICATES.reduce((object, path) => keep(object, path, live), manifest)
  if (!Array.isArray(manifest.webhooks)) return kept
  const liveWebhook = ({ name }: JsonObject): JsonObject | undefined =>
    objectsAt(live, 'webhooks').find(each => each.name === name)
  return { ...kept, webhooks: objectsAt(manifest, 'webhooks').map(each => keep(each, IN_WEBHOOK, liveWebhook(each))) }
}
