import { structuredPatch } from 'diff'
import { dump } from 'js-yaml'
import mapValues from 'lodash/mapValues.js'
import { diffOf } from '../../kube/object/diff.js'
import { groupOf, nameOf, namespaceOf, type Target } from '../../kube/object/resource.js'
import { foldStringData, isSecret } from '../../kube/object/secret.js'
import { withValue } from '../../values/json-edit.js'
import { canonicalJson, isObject, objectAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { kindOf, type Document } from '../chart/documents.js'
import { isHook } from '../chart/hook-annotations.js'
import { chartOf } from '../chart/record.js'
import { allOf } from '../chart/rendered.js'

const PATCH_OPTIONS = { context: 3, timeout: 3000 }

/** From one revision to another, as text under `prepared`, where kubernetes.core puts helm-diff's. */
export function releaseDiff(before: JsonObject | undefined, after: JsonObject | undefined): JsonObject {
  const summary = (release: JsonObject | undefined): JsonObject | undefined =>
    release && {
      chart: chartOf(release),
      app_version: textAt(release, 'chart', 'metadata', 'appVersion'),
      status: textAt(release, 'info', 'status'),
    }
  // Any value may end up in a Secret, so only the keys are shown.
  const keys = differingKeys(valuesByKey(before?.config), valuesByKey(after?.config))
  const lines = [
    ...section(`release ${textAt(after ?? before, 'name')}`, summary(before), summary(after)),
    ...(before && after && keys.length ? [`values that differ: ${keys.sort().join(', ')}`] : []),
    ...objectDiffs(...withoutRenamedHooks(allOf(before ?? {}), allOf(after ?? {}))),
  ]
  return { prepared: lines.join('\n') }
}

const differingKeys = (before: Map<string, string>, after: Map<string, string>): string[] =>
  [...new Set([...before.keys(), ...after.keys()])].filter(key => before.get(key) !== after.get(key))

/** A hook often has a random suffix, which is new in each revision. */
function withoutRenamedHooks(before: Document[], after: Document[]): [Document[], Document[]] {
  const renamedHooks = new Set<Document>()
  const isRenamed = (old: Document, next: Document): boolean => {
    const [was = [], is = []] = [old, next].map(each => nameOf(each.object).split('-'))
    if (old.source !== next.source || was.join().length !== is.join().length) return false
    const rename = (text: string, word: string, n: number): string => text.replaceAll(word, is[n] ?? '')
    const renamed = canonicalJson(withValue(old.object, ['metadata', 'name'], nameOf(next.object)))
    // The random part may stand in a label or a container's name too.
    return [renamed, was.reduce(rename, canonicalJson(old.object))].includes(canonicalJson(next.object))
  }
  for (const old of before.filter(isHook)) {
    const successor = after.find(next => isHook(next) && !renamedHooks.has(next) && isRenamed(old, next))
    if (successor) renamedHooks.add(old).add(successor)
  }
  return [before.filter(each => !renamedHooks.has(each)), after.filter(each => !renamedHooks.has(each))]
}

/** The lines of each object that differs. Secrets' values are masked. */
export function objectDiffs(before: Document[], after: Document[]): string[] {
  const byName = (all: Document[]): Map<string, JsonObject> =>
    new Map(all.map(each => [headerOf(each), withDataOnly(each.object)]))
  const [old, next] = [byName(before), byName(after)]
  return [...new Set([...next.keys(), ...old.keys()])].flatMap(header => {
    const sides = { before: old.get(header), after: next.get(header) }
    const masked = diffOf({ target: targetFor(sides.after ?? sides.before ?? {}), changed: true, ...sides })
    return section(header, sides.before && masked.before, sides.after && masked.after)
  })
}

function section(header: string, before: Json | undefined, after: Json | undefined): string[] {
  if (canonicalJson(before) === canonicalJson(after)) return []
  const hunks = structuredPatch('', '', asYaml(before), asYaml(after), '', '', PATCH_OPTIONS)?.hunks
  const lines = hunks?.flatMap(hunk => ['@@', ...hunk.lines.map(line => `${line.charAt(0)} ${line.slice(1)}`)])
  return [`--- before: ${header}`, `+++ after: ${header}`, ...(lines ?? ['(too different to show)'])]
}

const withoutBigints = (_: string, value: unknown): unknown => (typeof value === 'bigint' ? String(value) : value)
const asYaml = (value: Json | undefined): string =>
  value ? dump(JSON.parse(JSON.stringify(value, withoutBigints)), { sortKeys: true, lineWidth: -1, noRefs: true }) : ''

function headerOf(document: Document): string {
  const name = [namespaceOf(document.object), nameOf(document.object)].filter(Boolean).join('/')
  return `${kindOf(document)} ${name}${isHook(document) ? ' (hook)' : ''}`
}

function targetFor(object: JsonObject): Target {
  const [apiVersion = '', kind = ''] = [textAt(object, 'apiVersion'), textAt(object, 'kind')]
  const unknown = { plural: '', aliases: [], namespaced: true, verbs: [], subresources: [] }
  return { resource: { apiVersion, group: groupOf(apiVersion), kind, ...unknown }, name: nameOf(object) }
}

/** Only `data` gets masked, and a chart may leave a number in `stringData`. */
function withDataOnly(object: JsonObject): JsonObject {
  if (!isSecret(object)) return object
  const stringData = mapValues(objectAt(object, 'stringData'), each =>
    typeof each === 'string' ? each : canonicalJson(each),
  )
  return foldStringData({ ...object, stringData })
}

function valuesByKey(values: Json | undefined, prefix = ''): Map<string, string> {
  return new Map(
    Object.entries(objectAt(values)).flatMap(([key, value]) =>
      isObject(value) && Object.keys(value).length
        ? [...valuesByKey(value, `${prefix}${key}.`)]
        : [[prefix + key, canonicalJson(value)] as const],
    ),
  )
}
