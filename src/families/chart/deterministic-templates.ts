import type { Json, JsonObject } from '../../values/json.js'
import { isTemplate, templatesMention, type ChartContent } from './content.js'

/** The functions that may give another result on each call. */
export const NONDETERMINISTIC =
  /(?<![.$\w])(rand[A-Z]\w*|gen[A-Z]\w*|uuidv4|shuffle|htpasswd|bcrypt|encryptAES|now|ago|getHostByName|(keys|values)(?!.*sortAlpha))\b/s
/** The functions and fields whose answers are not decided by the chart and its values. */
const VOLATILE = new RegExp(
  String.raw`${NONDETERMINISTIC.source}|(?<![.$\w])lookup\b|\.Release\.(Revision|Is(Install|Upgrade))|\.HelmVersion`,
  's',
)
const ACTION = /\{\{(?!-?\s*\/\*).*?\}\}/gs
const TEXT = /"((?:[^"\\]|\\.)*)"/g
/** What `tpl` may be given. */
const DATA = '\0data'

/** A template file, or one `define` of a file of helpers. */
interface Unit {
  names: string[]
  actions: string[]
}

/**
 * Tells, by a rendered file's source, whether it comes out the same whenever the chart and the values do. It reads the
 * templates, and says no when it is unsure.
 */
export function deterministicTemplates(
  content: ChartContent,
  values: JsonObject,
  varying = VOLATILE,
): (source: string) => boolean {
  const templates = content.filter(([name]) => isTemplate(name))
  const readsFiles = templatesMention(content, values, '.Files')
  const data = content.filter(([name]) => !isTemplate(name) && (readsFiles || name.endsWith('values.yaml')))
  const units = [
    ...templates.flatMap(([name, text]) => unitsOf(name, text.toString())),
    { names: [DATA], actions: [...data.map(([, text]) => text.toString()), ...textsIn(values)].flatMap(actionsIn) },
  ]

  const volatile = new Set(units.filter(({ actions }) => actions.some(each => varying.test(each.replace(TEXT, '')))))
  // A Set's iteration takes in what is added meanwhile.
  const calls = new Map(units.map(unit => [unit, callsOf(unit)]))
  for (const callee of volatile)
    for (const [unit, isCalled] of calls) if (!volatile.has(unit) && callee.names.some(isCalled)) volatile.add(unit)

  const altersValues = [...volatile].some(({ actions }) => actions.some(each => /\bset\s+\(?\$?\.Values/.test(each)))
  const varyingNames = new Set([...volatile].flatMap(({ names }) => names))
  return source => {
    const name = source.replace(/^[^/]*\//, '')
    // A subchart may have an alias, and a post-renderer may drop the source.
    const exact = templates.filter(([each]) => each === name)
    const alike = templates.filter(([each]) => withoutSubchartNames(each) === withoutSubchartNames(name))
    const candidates = [exact, alike, templates].find(some => some.length) ?? []
    return !altersValues && !candidates.some(([each]) => varyingNames.has(each))
  }
}

const withoutSubchartNames = (name: string): string => name.replace(/charts\/[^/]+\//g, 'charts/')
const actionsIn = (text: string): string[] => text.match(ACTION) ?? []

const textsIn = (value: Json | undefined): string[] =>
  typeof value === 'string' ? [value] : typeof value === 'object' && value ? Object.values(value).flatMap(textsIn) : []

function unitsOf(file: string, text: string): Unit[] {
  const definedIn = (part: string): string[] =>
    Array.from(part.matchAll(/\{\{-?\s*(?:define|block)\s+"([^"]+)"/g), ([, name = '']) => name)
  if (!/(^|\/)_[^/]*$/.test(file)) return [{ names: [file, ...definedIn(text)], actions: actionsIn(text) }]
  return text.split(/(?=\{\{-?\s*define\s)/).map(part => ({ names: definedIn(part), actions: actionsIn(part) }))
}

/** Any text may be a template's name. A computed name, as in a checksum of a file, is matched by its end. */
function callsOf({ actions }: Unit): (name: string) => boolean {
  const textsOf = (some: string[]): string[] =>
    some.flatMap(action => Array.from(action.matchAll(TEXT), ([, text = '']) => text))
  const whole = new Set([...textsOf(actions), ...(actions.some(each => /\btpl\b/.test(each)) ? [DATA] : [])])
  const ends = textsOf(actions.filter(each => /\b(include|template)\s+\(/.test(each)))
    .map(text => text.replace(/.*%\w/, ''))
    .filter(Boolean)
  return name => whole.has(name) || ends.some(end => name.endsWith(end))
}
