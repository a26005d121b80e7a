import { distance } from 'fastest-levenshtein'
import { isPlatformGroup } from '../object/built-in-rules.js'
import { groupOf, type Resource } from '../object/resource.js'
import { matching } from './discovery.js'

/** The served kind that a task probably meant: the same one under another group or version, or one spelt nearly so. */
export function nearMiss(served: Resource[], apiVersion: string | undefined, kind: string): Resource | undefined {
  const group = groupOf(apiVersion ?? '')
  const inGroup = served.filter(resource => !group || resource.group === group)
  const isMisspelt = (resource: Resource): boolean =>
    [resource.kind.toLowerCase(), resource.plural].some(name => isSlipFor(kind.toLowerCase(), name))
  const elsewhere = matching(served, kind).filter(resource => mayBeMeant(group, resource.group))
  const related = served.filter(resource => isRelated(group, resource.group))
  return matching(inGroup, kind)[0] ?? elsewhere[0] ?? [...inGroup, ...related].find(isMisspelt)
}

/** Unrelated operators often give their kinds the same name, such as Cluster. That alone is no near miss. */
const mayBeMeant = (asked: string, served: string): boolean =>
  [asked, served].some(isPlatformGroup) || isRelated(asked, served)

/** Kubernetes has moved kinds between its own groups, and a project that renames its group keeps its first word. */
function isRelated(asked: string, served: string): boolean {
  const firstWord = (group: string): string | undefined => group.replaceAll('-', '').split('.')[0]
  return (
    [asked, served].every(isPlatformGroup) || firstWord(asked) === firstWord(served) || distance(asked, served) <= 2
  )
}

/** Real kinds can be two letters apart, as TCPRoute and TLSRoute are, so a short name may differ by one slip only. */
function isSlipFor(given: string, name: string): boolean {
  const letters = (word: string): string => word.split('').sort().join('')
  const isSwap = letters(given) === letters(name)
  return given.length > 2 && distance(given, name) <= (name.length >= 10 || isSwap ? 2 : 1)
}
