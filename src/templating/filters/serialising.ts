import { readJsonValue } from '../../values/json-reader.js'
import { writeJsonValue } from '../../values/json-writer.js'
import type { Value } from '../../values/value.js'
import { readPlaybookDocuments, readPlaybookYaml } from '../../yaml/playbook.js'
import { builtin, type Callable, type Library } from '../callable.js'
import { asInteger, asString, checkSize, iterate, truthy } from '../convert.js'

function margin(indent: Value): string | undefined {
  if (indent === null || typeof indent === 'string') return indent ?? undefined
  checkSize(asInteger(indent), 'items')
  return ' '.repeat(Math.max(0, asInteger(indent)))
}

const toJson = (usualIndent: Value, usuallySorted: boolean): Callable =>
  builtin(
    'value, indent=, sort_keys=, ensure_ascii=, separators=',
    (value, indent = usualIndent, sorted = usuallySorted, ascii = true, separators = null) =>
      writeJsonValue(value, {
        indent: margin(indent),
        sortKeys: truthy(sorted),
        asciiOnly: truthy(ascii),
        separators: separators === null ? undefined : (iterate(separators).map(asString) as [string, string]),
      }),
  )

export const SERIALISING_FILTERS: Library = {
  to_json: toJson(null, false),
  to_nice_json: toJson(4, true),
  from_json: builtin('value', value => readJsonValue(asString(value), 'the text given to from_json')),
  from_yaml: builtin('value', value =>
    typeof value === 'string' ? readPlaybookYaml(value, 'the text given to from_yaml') : value,
  ),
  from_yaml_all: builtin('value', value =>
    typeof value === 'string' ? readPlaybookDocuments(value, 'the text given to from_yaml_all') : (value ?? []),
  ),
}
