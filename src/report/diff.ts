import { structuredPatch } from 'diff'
import { DUMP_SCHEMA, defineScalarTag, dump, intCoreTag } from 'js-yaml'
import { toJson } from '../values/json.js'
import { toText } from '../values/text.js'
import { isDict, type Value } from '../values/value.js'
import { printable, type Colour, type Paint } from './paint.js'

const COLOURS: Record<string, Colour> = { '+': 'green', '-': 'red', '@': 'cyan' }
const DIFF_TIMEOUT_MS = 3000

const SCHEMA = DUMP_SCHEMA.withTags(
  defineScalarTag(intCoreTag.tagName, {
    ...DUMP_SCHEMA.lookupScalarTag(intCoreTag.tagName),
    resolve: (DUMP_SCHEMA.lookupScalarTag(intCoreTag.tagName) ?? intCoreTag).resolve,
    identify: value => typeof value === 'bigint' || Number.isInteger(value),
    represent: String,
  }),
)

/** A result's `diff` as a unified diff. Objects are compared as YAML. */
export function formatDiff(diff: Value, paint: Paint, context = 3): string {
  if (!isDict(diff)) return ''
  const prepared = toText(diff.get('prepared') ?? '')
  if (diff.has('prepared')) return colourLines(prepared.trimEnd().split('\n'), paint)

  const [before = '', after = ''] = ['before', 'after'].map(side => asText(diff.get(side) ?? ''))
  const hunks = structuredPatch('', '', before, after, '', '', { context, timeout: DIFF_TIMEOUT_MS })?.hunks
  const range = (start: number, count: number): string =>
    count === 1 ? `${start}` : `${count ? start : start - 1},${count}`
  const lines = hunks?.flatMap(hunk => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines,
  ])
  const header = (side: string): string =>
    diff.get(`${side}_header`) ? `${side}: ${toText(diff.get(`${side}_header`) ?? '')}` : side
  if (lines?.length === 0) return ''
  return colourLines(
    [`--- ${header('before')}`, `+++ ${header('after')}`, ...(lines ?? ['(too different to show)'])],
    paint,
  )
}

function asText(value: Value): string {
  if (!isDict(value) && !Array.isArray(value)) return toText(value)
  return isDict(value) && value.size === 0
    ? ''
    : dump(toJson(value), { schema: SCHEMA, sortKeys: true, lineWidth: -1, noRefs: true })
}

export function colourLines(lines: string[], paint: Paint): string {
  const coloured = lines.map(line => {
    const colour = COLOURS[line.charAt(0)]
    return colour ? paint(colour, line) : printable(line)
  })
  return `${coloured.join('\n')}\n`
}
