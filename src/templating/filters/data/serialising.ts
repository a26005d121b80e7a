import { InputError, readingRendered } from '../../../values/input-error.js'
import { readJsonValue } from '../../../values/json-reader.js'
import { writeJsonValue } from '../../../values/json-writer.js'
import { checkSize } from '../../../values/limits.js'
import { bounded, isContainer, sizeOf } from '../../../values/size.js'
import { Computed, isDict, type Value } from '../../../values/value.js'
import { readPlaybookDocuments, readPlaybookYaml } from '../../../yaml/playbook.js'
import type { ScalarStyle } from '../../../yaml/scalar-style.js'
import { builtin, type Library } from '../../callable.js'
import { asInteger, asNumber, asString, choose, iterate, truthy } from '../../convert.js'
import type { Callable } from '../../engine.js'
import { withMembers } from '../../lazy.js'

/** Options of to_json that affect only values which a template cannot hold. */
const WITHOUT_EFFECT = 'vault_to_text=, preprocess_unsafe=, skipkeys=, check_circular='

function margin(indent: Value, value: Value): string | undefined {
  if (indent === null) return undefined
  const width = typeof indent === 'string' ? indent.length : Math.max(0, asInteger(indent))
  checkSize(width * (isContainer(value) ? sizeOf(value).nodes + 1 : 1), 'textLength')
  return typeof indent === 'string' ? indent : ' '.repeat(width)
}

const toJson = (nice: boolean): Callable =>
  builtin(
    `value, ${nice ? '' : '*, '}indent=, sort_keys=, ensure_ascii=, separators=, profile=, ${WITHOUT_EFFECT}`,
    (value, indent = nice ? 4 : null, sorted = nice, ascii = true, separators = null, profile = null) => {
      if (profile !== null && profile !== 'tagless') throw new InputError("the only profile is 'tagless'.")
      return writeJsonValue(bounded(value), {
        indent: margin(indent, value),
        sortKeys: truthy(sorted),
        asciiOnly: truthy(ascii),
        separators: nice
          ? [',', ': ']
          : separators === null
            ? undefined
            : (iterate(separators).map(asString) as [string, string]),
      })
    },
  )

function scalarStyle(given: Value): ScalarStyle {
  const style = (['', "'", '"', '|', '>'] as const).find(each => each === (given ?? ''))
  if (style === undefined) throw new InputError(`default_style must be one of ' " | >.`)
  return style
}

/** Ansible drops the arguments that are given by position, but for to_nice_yaml's first. */
const toYaml = (nice: boolean): Callable =>
  builtin(
    `value, ${nice ? 'indent=, *dropped' : '*dropped, indent='}, width=, default_flow_style=, default_style=, sort_keys=, explicit_start=, explicit_end=, canonical=, line_break=`,
    async (
      value,
      first,
      second,
      width = null,
      flow = nice ? false : null,
      scalars = null,
      sorted = true,
      start = null,
      end = null,
      canonical = null,
      lineBreak = null,
    ) => {
      if (truthy(canonical)) throw new InputError('canonical=true is not supported.')
      const indent = (nice ? first : second) ?? (nice && first !== null ? 4 : null)
      const { writeYaml } = await import('../../../yaml/writer.js')
      const text = writeYaml(bounded(value), {
        indent: indent === null ? undefined : asNumber(indent),
        width: width === null ? undefined : asNumber(width),
        flow: flow === null ? undefined : truthy(flow),
        scalars: scalarStyle(scalars),
        sortKeys: truthy(sorted),
        explicitStart: truthy(start),
        explicitEnd: truthy(end),
      })
      return lineBreak === '\r\n' || lineBreak === '\r' ? text.replaceAll('\n', lineBreak) : text
    },
  )

/** ansible-inventory writes text that must not be rendered as `{"__ansible_unsafe": text}`. */
function unwrapUnsafe(value: Value): Value {
  if (isDict(value) && value.has('__ansible_vault'))
    // The rest of an inventory can still be read.
    return new Computed(() => {
      throw new InputError(
        "from_json cannot open __ansible_vault. Leave out the profile, and give that key to 'unvault'.",
      )
    })
  const text = isDict(value) ? value.get('__ansible_unsafe') : undefined
  return text === undefined ? withMembers(value, unwrapUnsafe) : asString(text)
}

const PROFILES = new Map([
  ['tagless', (value: Value): Value => value],
  ['legacy', unwrapUnsafe],
  ['inventory_legacy', unwrapUnsafe],
])

export const SERIALISING_FILTERS: Library = {
  to_json: toJson(false),
  to_nice_json: toJson(true),
  tojson: builtin('value, indent=', (value, indent = null) =>
    writeJsonValue(bounded(value), { indent: margin(indent, value), sortKeys: true, asciiOnly: true }).replace(
      /[<>&']/g,
      char => `\\u00${char.charCodeAt(0).toString(16)}`,
    ),
  ),
  to_yaml: toYaml(false),
  to_nice_yaml: toYaml(true),
  json_query: builtin('data, expr', async (data, expression) =>
    (await import('../../json-query/parse.js')).parseQuery(asString(expression))(data),
  ),
  from_json: builtin('value, profile=', (value, profile = null) =>
    choose(PROFILES, profile ?? 'tagless', 'profile')(readJsonValue(asString(value), 'the text given to from_json')),
  ),
  from_yaml: builtin('value', value =>
    typeof value === 'string' ? readingRendered(() => readPlaybookYaml(value, 'from_yaml', undefined, false)) : value,
  ),
  from_yaml_all: builtin('value', value =>
    typeof value === 'string'
      ? readingRendered(() => readPlaybookDocuments(value, 'from_yaml_all', undefined, false))
      : (value ?? []),
  ),
}
