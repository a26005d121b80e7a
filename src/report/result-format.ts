import { writeJsonValue } from '../values/json-writer.js'
import { toText } from '../values/text.js'
import { Opaque, isDict, type Dict, type Value } from '../values/value.js'
import { writeYaml } from '../yaml/writer.js'

/** Ansible's `result_format`, `pretty_results` and `result_indentation`. */
export interface ResultFormat {
  syntax: 'json' | 'yaml'
  /** Null leaves it to the syntax and the verbosity. */
  isPretty: boolean | null
  indent: number
}

/** A result as it follows `=> `. JSON is on one line unless `isSpread`. */
export function formatValues(result: Dict, { syntax, isPretty, indent }: ResultFormat, isSpread: boolean): string {
  if (syntax === 'json')
    return writeJsonValue(result, { sortKeys: true, indent: (isPretty ?? isSpread) ? ' '.repeat(indent) : undefined })
  const isLossy = isPretty !== false
  const shown = new Map(result)
  for (const stream of isLossy ? ['stdout', 'stderr'] : [])
    if (shown.has(stream) && shown.has(`${stream}_lines`)) shown.set(`${stream}_lines`, '<omitted>')
  const yaml = writeYaml(forYaml(shown, isLossy), { flow: false, indent: isLossy ? indent : 2, multiline: '|' })
  return `\n${yaml.replace(/\n$/, '').replace(/^(?=.)/gm, ' '.repeat((isLossy && indent) || 4))}`
}

function forYaml(value: Value, isLossy: boolean): Value {
  if (typeof value === 'string') return isLossy && /[\n\x85\u2028\u2029]/.test(value) ? fitForBlock(value) : value
  if (Array.isArray(value)) return value.map(item => forYaml(item, isLossy))
  if (isDict(value)) return new Map(Array.from(value, ([key, item]) => [key, forYaml(item, isLossy)]))
  return value instanceof Opaque ? forYaml(value.plain() ?? toText(value), isLossy) : value
}

/** Drops what would force a text of several lines into quotes: tabs, control characters and spaces at a line's end. */
const fitForBlock = (text: string): string =>
  text
    .split('\n')
    .map(line => line.split('\t').reduce((done, part) => done + ' '.repeat(8 - (done.length % 8)) + part))
    .map(line => line.replace(/[\p{Cc}\p{Cs}\ufeff\ufffe\uffff]/gu, '').trimEnd())
    .join('\n')
    .trimEnd()
