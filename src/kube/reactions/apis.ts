import { isDeepStrictEqual } from 'node:util'
import { AGGREGATED, readApiList, readResourceList } from '../client/api-lists.js'
import type { Change } from '../object/change.js'
import { resourcesOfCrd } from '../object/crd.js'
import { apiPath, isCrd, isTerminating, isKind, objectPath, type Resource, type Target } from '../object/resource.js'
import { conditionOf } from '../object/status.js'
import { LIKELY_MS, pauseBefore, reaches, type Access, type Reaction, type Read } from './reaction.js'

/** With several API servers, a new CRD is held back for 5 s. */
const NEW_KIND_MS = 30_000

/** The API group whose discovery a CRD or an APIService alters. Each is named after its group. */
export const groupDefinedBy = ({ resource, name }: Target): string | undefined =>
  isCrd(resource) || isKind(resource, 'apiregistration.k8s.io', 'APIService')
    ? name.slice(name.indexOf('.') + 1)
    : undefined

/** A kind is served, dropped or given its new schema a moment after its CRD is stored. */
export function apiReactions({ target, before, after }: Change): Reaction[] {
  const group = groupDefinedBy(target)
  if (group === undefined || isDeepStrictEqual(before?.spec, after?.spec)) return []
  const isForGroup = (access: Access): boolean => (access.group ?? group) === group
  if (!isCrd(target.resource)) return [pauseBefore(isForGroup)]

  const delays = (access: Access): boolean =>
    isForGroup(access) || reaches(access, target.resource.plural, undefined, target.name)
  if (!after || isTerminating(after)) {
    const isDone = async (read: Read): Promise<boolean> => !(await isServed(resourcesOfCrd(before ?? {}), read, 'some'))
    return [{ timeoutMs: LIKELY_MS, delays, isDone }]
  }
  const isDone = async (read: Read): Promise<boolean> => {
    const crd = await read(objectPath(target))
    if (!crd || isTerminating(crd) || conditionOf(crd, 'NamesAccepted')?.status === 'False') return true
    return conditionOf(crd, 'Established')?.status === 'True' && isServed(resourcesOfCrd(crd), read, 'every')
  }
  // Nothing shows when the old schema stops pruning new fields.
  return [{ timeoutMs: NEW_KIND_MS, delays, isDone }, ...(before ? [pauseBefore(isForGroup)] : [])]
}

/** The list of all groups and each version's own list are kept by different controllers. */
async function isServed(kinds: Resource[], read: Read, inLists: 'some' | 'every'): Promise<boolean> {
  const listed = readApiList((await read('/apis', AGGREGATED)) ?? {})
  const lists = kinds.map(async ({ apiVersion, plural }) => {
    const has = (resources: Resource[]): boolean => resources.some(each => each.plural === plural)
    const own = readResourceList(apiVersion, (await read(apiPath(apiVersion))) ?? {})
    const entry = listed.find(each => each.apiVersion === apiVersion)
    return [has(own), entry !== undefined && has(entry.resources ?? own)]
  })
  return (await Promise.all(lists)).flat()[inLists](Boolean)
}
