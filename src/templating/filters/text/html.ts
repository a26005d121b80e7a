import { InputError } from '../../../values/input-error.js'
import { toText } from '../../../values/text.js'
import { Undefined, type Value } from '../../../values/value.js'
import { builtin, type Library } from '../../callable.js'
import { asDict, asInteger, asString, iterate, truthy } from '../../convert.js'
import { split } from '../../methods/string.js'

const ENTITIES = new Map(Object.entries({ '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&#34;', "'": '&#39;' }))
const escapeHtml = (value: Value): string => toText(value).replace(/[&<>"']/g, char => ENTITIES.get(char) ?? char)
const escape = builtin('s', escapeHtml)

const WEB_HOSTS = [
  String.raw`(https?://|www\.)([\w%-]+\.)*([a-z]{2,63}|xn--[\w%]{2,59})`,
  String.raw`([\w%-]{2,63}\.)+(com|net|int|edu|gov|org|info|mil)`,
  String.raw`https?://(\d{1,3}(\.\d{1,3}){3}|\[[\da-f:]+\])`,
]
const WEB_ADDRESS = new RegExp(String.raw`^(${WEB_HOSTS.join('|')})(:\d{1,5})?([/?#]\S*)?$`, 'i')
const MAIL_ADDRESS = /^(mailto:\S+|(?!www\.|@)[^\s:]+)@\w[\w.-]*\.\w+$/

/** Separates a word from the punctuation around it. A bracket that the word opened stays with it. */
function unwrap(word: string): [before: string, middle: string, after: string] {
  const [, before = '', inner = '', ending = ''] = /^((?:[(<]|&lt;)*)(.*?)((?:[)>.,]|&gt;)*)$/s.exec(word) ?? []
  let [middle, after] = [inner, ending]
  for (const [open, close] of [
    ['(', ')'],
    ['&lt;', '&gt;'],
  ] as const) {
    while (middle.split(open).length > middle.split(close).length && after.includes(close)) {
      const cut = after.indexOf(close) + close.length
      ;[middle, after] = [middle + after.slice(0, cut), after.slice(cut)]
    }
  }
  return [before, middle, after]
}

const urlize = builtin(
  'value, trim_url_limit=, nofollow=, target=, rel=, extra_schemes=',
  (value, limit = null, noFollow = false, target = null, rel = null, schemes = null) => {
    const relations = new Set([
      ...split(asString(rel ?? ''), null, -1),
      'noopener',
      ...(truthy(noFollow) ? ['nofollow'] : []),
    ])
    const attributes = ` rel="${escapeHtml([...relations].sort().join(' '))}"${truthy(target) ? ` target="${escapeHtml(target)}"` : ''}`
    const link = (word: string): string => {
      if (WEB_ADDRESS.test(word)) {
        const shown = limit !== null && word.length > asInteger(limit) ? `${word.slice(0, asInteger(limit))}...` : word
        return `<a href="${/^https?:\/\//.test(word) ? '' : 'https://'}${word}"${attributes}>${shown}</a>`
      }
      const mailbox = word.replace(/^mailto:/, '')
      if (MAIL_ADDRESS.test(word)) return `<a href="mailto:${mailbox}">${mailbox}</a>`
      const hasScheme = iterate(schemes ?? []).some(scheme => word !== scheme && word.startsWith(asString(scheme)))
      return hasScheme ? `<a href="${word}"${attributes}>${word}</a>` : word
    }
    return escapeHtml(value).replace(/\S+/g, word => {
      const [before, middle, after] = unwrap(word)
      return before + link(middle) + after
    })
  },
)

export const HTML_FILTERS: Library = {
  e: escape,
  escape,
  forceescape: escape,
  safe: builtin('value', toText),
  urlize,
  striptags: builtin('value', async value => {
    const { decodeHTML } = await import('entities/decode')
    const text = toText(value)
      .replace(/<!--.*?-->/gs, '')
      .replace(/<[^>]*>/g, '')
    return decodeHTML(split(text, null, -1).join(' '))
  }),
  xmlattr: builtin('d, autospace=', (dict, spaced = true) => {
    const given = [...asDict(dict)].filter(([, item]) => item !== null && !(item instanceof Undefined))
    const attributes = given.map(([name, item]) => {
      if (/[\s/>=]/.test(asString(name))) throw new InputError(`'${name}' cannot be the name of an attribute.`)
      return `${escapeHtml(name)}="${escapeHtml(item)}"`
    })
    return (attributes.length && truthy(spaced) ? ' ' : '') + attributes.join(' ')
  }),
}
