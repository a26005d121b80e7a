import { toText } from '../values/text.js'
import { isDict, type Dict, type Value } from '../values/value.js'

const LONGEST_LIST = 10

/** Shortens a failed result: objects are only named, and whatever repeats `msg` is dropped. */
export function briefFailure(result: Dict): Dict {
  const message = toText(result.get('msg') ?? '')
  const repeatsMessage = (key: string, value: Value): boolean => {
    const text = key === 'error' && isDict(value) ? value.get('msg') : /^std(out|err)$/.test(key) ? value : undefined
    return typeof text === 'string' && text !== '' && message.includes(text)
  }
  return new Map(
    [...result].flatMap(([key, value]) =>
      repeatsMessage(String(key), value)
        ? []
        : [[key, key === 'msg' ? withoutQuotedObjects(value) : brief(value)] as const],
    ),
  )
}

/** Helm passes on the server's refusal of a patch, which quotes the whole object. */
const withoutQuotedObjects = (message: Value): Value =>
  typeof message === 'string'
    ? message.replace(/(Invalid value: )\\*"(?:map\[|\{).*?[}\]]\\*"(?=: )/g, '$1(…)')
    : message

function brief(value: Value): Value {
  if (Array.isArray(value)) {
    // Lines of text, such as a command's output, all stay.
    const extra = value.some(isDict) ? value.length - LONGEST_LIST : 0
    return extra > 0 ? [`(${extra} more with -v)`, ...value.slice(extra).map(brief)] : value.map(brief)
  }
  if (!isDict(value)) return value
  const [kind, metadata] = [value.get('kind'), value.get('metadata')]
  if (typeof kind !== 'string' || !isDict(metadata) || !metadata.has('name'))
    return new Map([...value].flatMap(([key, item]) => (key === 'diff' ? [] : [[key, brief(item)] as const])))
  const name = ['namespace', 'name'].flatMap(key => toText(metadata.get(key) ?? '') || []).join('/')
  return `${kind} ${name} (in full with -v)`
}
