import { createHash } from 'node:crypto'
import { Refusal, invalid } from './schema.js'

export const LINK_ROOT = 'https://www.googleapis.com/compute/v1/'

export const fingerprintOf = value =>
  createHash('sha1')
    .update(JSON.stringify(value ?? null))
    .digest('base64')
    .slice(0, 12)

export function requireFingerprint(given, current) {
  if (given !== current) throw new Refusal(412, 'conditionNotMet', 'Supplied fingerprint does not match current one.')
}

export function requireFields(body, ...fields) {
  for (const field of fields) if (!body[field]) throw invalid(`Required field 'resource.${field}' not specified`)
}

/** Google leaves empty lists out of its answers. */
export const withoutEmptyLists = value =>
  JSON.parse(JSON.stringify(value, (_, item) => (Array.isArray(item) && item.length === 0 ? undefined : item)))

/** The stand-in's resources, by their paths from `projects/`. */
export class Store {
  resources = new Map()
  counter = 1

  next() {
    return ++this.counter
  }

  require(path) {
    if (!this.resources.has(path)) throw new Refusal(404, 'notFound', `The resource '${path}' was not found`)
    return this.resources.get(path)
  }

  under(prefix) {
    return [...this.resources].filter(([path]) => path.startsWith(prefix)).map(([, resource]) => resource)
  }

  /** The full form of a full or partial URL. A bare name is no URL. */
  link(reference, { project }) {
    const path = reference.replace(/^https:\/\/(www|compute)\.googleapis\.com\/compute\/v1\//, '')
    if (!/^(projects\/[^/]+\/)?(global|(regions|zones)\/[^/]+)\/\w+\/[^/]+$/.test(path))
      throw invalid(`Invalid value: '${reference}'. The URL is malformed.`)
    return LINK_ROOT + (path.startsWith('projects/') ? path : `projects/${project}/${path}`)
  }

  follow(reference, where) {
    return this.require(this.link(reference, where).slice(LINK_ROOT.length))
  }

  /** The first resource that refers to this one. */
  userOf({ selfLink }) {
    const links = user => [user, ...(user.networkInterfaces ?? []), ...(user.disks ?? [])]
    return this.under('').find(user =>
      links(user).some(({ network, subnetwork, source }) => [network, subnetwork, source].includes(selfLink)),
    )
  }
}
