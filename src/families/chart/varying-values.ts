import { setTimeout as sleep } from 'node:timers/promises'
import mapValues from 'lodash/mapValues.js'
import { changedFields } from '../../kube/object/changed-fields.js'
import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import { dig, isObject, objectAt, type Json, type JsonObject } from '../../values/json.js'
import type { Unknowns } from '../../values/unknowns.js'
import type { ChartContent } from './content.js'
import { NONDETERMINISTIC, deterministicTemplates } from './deterministic-templates.js'
import type { Document } from './documents.js'

interface Rendered {
  content: ChartContent | undefined
  values: JsonObject
  documents: Document[]
}

/** For a saved plan: renders a chart once more, with other unknown values, to learn what the real run may change. */
export async function noteVaryingValues(
  { files, signal }: ModuleContext,
  { content = [], values, documents }: Rendered,
  render: (values: JsonObject) => Promise<Document[]>,
): Promise<void> {
  const { unknowns } = files.doubts
  if (!unknowns) return
  const others = objectAt(varied(values, unknowns))
  const isFixed = deterministicTemplates(content, values, NONDETERMINISTIC)
  const isRandom = content.length === 0 || !documents.every(({ source }) => isFixed(source))
  if (!isRandom && changedFields(values, others).length === 0) return
  // So that a time in seconds is another too.
  if (isRandom) await sleep(1000, undefined, { signal })
  // The chart may refuse a value that was made up.
  let again = await render(others).catch((error: unknown) =>
    error instanceof InputError ? [] : Promise.reject(error as Error),
  )
  if (again.length === 0 && isRandom) again = await render(values)
  for (const [n, { object }] of again.length === documents.length ? documents.entries() : [])
    for (const path of changedFields(object, again[n]?.object))
      unknowns.add(differingPart(dig(object, ...path), dig(again[n]?.object, ...path)))
}

function differingPart(value: Json | undefined, other: Json | undefined): Json | undefined {
  if (typeof value !== 'string' || typeof other !== 'string') return value
  const [lines, others] = [value.split('\n'), other.split('\n')]
  return lines.length === others.length && !value.includes('-----BEGIN')
    ? lines.filter((line, n) => line !== others[n])
    : value
}

/** Each unknown text with another last character of the same sort, so that an address stays one. */
function varied(value: Json | undefined, unknowns: Unknowns): Json {
  if (Array.isArray(value)) return value.map(item => varied(item, unknowns))
  if (isObject(value)) return mapValues(value, item => varied(item, unknowns))
  if (unknowns.isBlank(value) && value === '') return 'unknown'
  if (typeof value === 'number' && unknowns.isIn(value)) return value + 1
  if (typeof value !== 'string') return value ?? null
  const other = (last: string): string =>
    /\d/.test(last)
      ? last === '1'
        ? '2'
        : '1'
      : last === 'A'
        ? 'Q'
        : last === 'a'
          ? 'b'
          : /[a-z]/.test(last)
            ? 'a'
            : 'A'
  return unknowns
    .find(value)
    .reduce(
      (text, [start, end]) =>
        text.slice(0, start) + text.slice(start, end).replace(/[a-z\d](?=[^a-z\d]*$)/i, other) + text.slice(end),
      value,
    )
}
