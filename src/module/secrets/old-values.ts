import { isDeepStrictEqual } from 'node:util'
import groupBy from 'lodash/groupBy.js'
import mapValues from 'lodash/mapValues.js'
import maxBy from 'lodash/maxBy.js'
import { canonicalJson, dig, isObject, type Json, type JsonObject } from '../../values/json.js'
import { scalarsIn } from '../../values/members.js'
import { MASK, type Secrets } from './secrets.js'

const FORMER = '(hidden: old)'
/** A line up to its value: `name: `, `name=` or `- name: `. */
const FIELD_NAME = /^[^:=]*[:=] */

/** A run does not know a secret's old value. So in a diff, any value that a secret replaces is hidden too. */
export function withoutFormerSecrets(diff: Json, secrets: Secrets): Json {
  if (Array.isArray(diff)) return diff.map(each => withoutFormerSecrets(each, secrets))
  if (!isObject(diff)) return diff
  const { before, after, prepared } = diff
  return {
    ...diff,
    ...(before && after && { before: hide(before, [after], secrets) }),
    ...(typeof prepared === 'string' && { prepared: hideInPatch(prepared, secrets) }),
  }
}

/** `successors` are the values that may have taken this one's place. */
function hide(before: Json, successors: Json[], secrets: Secrets): Json {
  if (before === null || successors.length === 0 || successors.some(each => isDeepStrictEqual(each, before)))
    return before
  if (!successors.some(each => holdsSecret(each, secrets))) return before
  if (Array.isArray(before)) return hideItems(before, successors.filter(each => Array.isArray(each)).flat(), secrets)
  if (isObject(before))
    return mapValues(before, (item, key) => item && hide(item, successorsOfKey(key, before, successors), secrets))
  const texts = successors.flatMap(each => (typeof each === 'object' ? [] : String(each)))
  const hidden = hideText(String(before), texts, secrets)
  return hidden === String(before) ? before : hidden
}

const holdsSecret = (value: Json, secrets: Secrets): boolean =>
  [...scalarsIn(value)].some(([, text]) => secrets.find(text).length > 0)

/** An item's place in the list says nothing: another may have been put before it. */
function hideItems(before: Json[], after: Json[], secrets: Secrets): Json[] {
  const identityOf = (item: Json): string => canonicalJson(dig(item, 'name') ?? dig(item, 'key') ?? item)
  const [had, same] = [new Set(before.map(identityOf)), groupBy(after, identityOf)]
  const added = after.filter(item => !had.has(identityOf(item)))
  const successors = holdsSecret(added, secrets) ? added : []
  return before.map(item => hide(item, same[identityOf(item)] ?? successors, secrets))
}

/** A key that is gone may have been renamed. */
function successorsOfKey(key: string, before: JsonObject, successors: Json[]): Json[] {
  return successors.filter(isObject).flatMap(after => {
    const keys = Object.hasOwn(after, key) ? [key] : Object.keys(after).filter(each => !Object.hasOwn(before, each))
    return keys.map(each => after[each] ?? null)
  })
}

function hideText(before: string, successors: string[], secrets: Secrets): string {
  const withSecrets = successors.filter(each => secrets.find(each).length)
  if (withSecrets.length === 0 || before === '') return before
  if (withSecrets.some(each => secrets.mask(each).trim() === MASK)) return FORMER
  const [old, next] = [before.split('\n'), successors.flatMap(each => each.split('\n'))]
  const hideLine = lineHider(old, next, secrets)
  // One line in place of one line is the same value, however it begins.
  return old.map(line => hideLine(line, old.length === 1 && next.length === 1)).join('\n')
}

/** A diff that is text already, one object or file at a time. */
function hideInPatch(patch: string, secrets: Secrets): string {
  const hideInSection = (section: string): string => {
    const lines = section.split('\n')
    const isMarked = (line: string, mark: string): boolean => line.startsWith(mark) && !/^(---|\+\+\+) /.test(line)
    const marked = (mark: string): string[] => lines.filter(line => isMarked(line, mark)).map(line => line.slice(1))
    const hideLine = lineHider(marked('-'), marked('+'), secrets)
    return lines.map(line => (isMarked(line, '-') ? `-${hideLine(line.slice(1))}` : line)).join('\n')
  }
  return patch
    .split(/^(?=--- )/m)
    .map(hideInSection)
    .join('')
}

/** Hides a removed line from the column at which an added line with the same beginning has a different secret. */
function lineHider(old: string[], next: string[], secrets: Secrets): (line: string, isPaired?: boolean) => string {
  const [had, kept] = [new Set(old), new Set(next)]
  const added = [...kept].flatMap(line => {
    const spans = had.has(line) ? [] : secrets.find(line)
    const lead = line.slice(0, spans[0]?.[0])
    // With a character on each side, since the old value may have been the new one and more.
    const held = spans.map(([start, end]) => `\n${line}\n`.slice(start, end + 2))
    return spans.length ? [{ leads: [lead, FIELD_NAME.exec(lead)?.[0] ?? lead], held }] : []
  })
  return (line, isPaired = false) => {
    if (!line.trim() || kept.has(line)) return line
    const matches = added.flatMap(({ leads, held }) => {
      const lead = leads.find(each => line.startsWith(each)) ?? (isPaired ? '' : undefined)
      return lead === undefined ? [] : [{ lead, isSame: held.every(each => `\n${line}\n`.includes(each)) }]
    })
    const closest = maxBy(matches, ({ lead, isSame }) => lead.length * 2 + Number(isSame))
    return !closest || closest.isSame ? line : closest.lead + FORMER
  }
}
