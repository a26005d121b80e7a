import { InputError } from '../values/input-error.js'
import { textAt, type Json } from '../values/json.js'

/** How Google writes links, whichever host was asked. */
const LINK_ROOT = 'https://www.googleapis.com/compute/v1/'
const NAME = /^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$/

export interface Collection {
  project: string
  /** `global`, `regions/NAME` or `zones/NAME`. */
  scope: string
  collection: string
}

export interface Target extends Collection {
  name: string
}

export const scopePath = ({ project, scope }: Collection): string => `projects/${project}/${scope}`
export const collectionPath = (where: Collection): string => `${scopePath(where)}/${where.collection}`
export const pathOf = (target: Target): string => `${collectionPath(target)}/${target.name}`
export const linkTo = (path: string): string => LINK_ROOT + path
export const pathIn = (link: string): string => link.replace(/^https?:\/\/.*?\/(?=projects\/)/, '')
export const lastPart = (link: string): string => link.slice(link.lastIndexOf('/') + 1)
export const describe = ({ collection, name }: Target): string => `${collection.slice(0, -1)} ${name}`

/** Names become parts of URLs, so nothing else gets through. */
export function checkName(name: string, what: string): string {
  if (NAME.test(name)) return name
  throw new InputError(
    `'${name}' is not a valid ${what}. Use up to 63 lower-case letters, digits and hyphens, starting with a letter and not ending with a hyphen.`,
  )
}

export const regionScope = (region: string): string => `regions/${checkName(lastPart(region), 'region')}`
export const zoneScope = (zone: string): string => `zones/${checkName(lastPart(zone), 'zone')}`
export const regionOf = ({ scope }: Collection): string => scope.replace(/^zones\/(.*)-[^-]+$/, 'regions/$1')

/** The full link for a registered result, a URL, a partial URL, or a name in `home`. */
export function linkOf(reference: Json | undefined, home: Collection): string | undefined {
  if (reference === undefined) return undefined
  const text = typeof reference === 'string' ? reference : (textAt(reference, 'selfLink') ?? textAt(reference, 'name'))
  const given = pathIn(text ?? '').replace(/^\//, '')
  const inProject = given.includes('/') ? given : `${home.scope}/${home.collection}/${given}`
  const path = given.startsWith('projects/') ? given : `projects/${home.project}/${inProject}`
  if (targetAt(path)?.collection === home.collection) return linkTo(path)
  throw new InputError(
    `${text ? `'${text}'` : 'A value with no selfLink'} does not name one of the ${home.collection}. Give a registered result, {selfLink: URL} or a name.`,
  )
}

export function targetAt(link: string): Target | undefined {
  const parts = /^projects\/(\w[\w.:-]*)\/(global|(?:regions|zones)\/[\w-]+)\/(\w+)\/(\w[\w.-]*)$/.exec(pathIn(link))
  if (!parts) return undefined
  const [, project = '', scope = '', collection = '', name = ''] = parts
  return { project, scope, collection, name }
}

/** A project may be given by number, and comes back by name. So a number matches any project. */
export function isSameLink(wanted: Json | undefined, live: Json | undefined): boolean {
  if (typeof wanted !== 'string' || typeof live !== 'string') return wanted === live
  const skipped = /^projects\/\d+\//.test(pathIn(wanted)) ? 2 : 0
  const [ours, theirs] = [wanted, live].map(link => pathIn(link).split('/').slice(skipped).join('/'))
  return ours === theirs
}
