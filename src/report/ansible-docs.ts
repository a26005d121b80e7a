import { asSentence } from '../values/input-error.js'
import { isObject, stringifyJson, type Json, type JsonObject } from '../values/json.js'
import type { Page, PageArguments } from './module-page.js'

const CHECK_MODE: Record<string, string> = {
  full: 'It supports check mode.',
  partial: 'It supports check mode in part.',
  none: 'It does not support check mode.',
}

/** A page from a module's `DOCUMENTATION`, `EXAMPLES` and `RETURN`. Authors are lax, so any part may have any type. */
export function pageFromDocs(name: string, file: string, docs: Json): Page {
  const { doc, examples, returns } = mapping(docs)
  const { short_description: summary, description, deprecated, requirements, notes, options, attributes } = mapping(doc)
  const { why, alternative } = mapping(deprecated)
  const support = textOf(mapping(mapping(attributes).check_mode).support)
  const paragraphs = [
    deprecated ? `Deprecated: ${prose([why ?? null, alternative ?? null].flat())}` : '',
    ...itemsOf(description).map(prose),
    ...itemsOf(notes).map(prose),
    itemsOf(requirements).length
      ? `It needs ${asSentence(itemsOf(requirements).map(textOf).map(plain).join('; '))}`
      : '',
    CHECK_MODE[support] ?? '',
    `It is not one of trueup's own: ${file}`,
  ]
  const returned = returnsOf(returns, '')
  return {
    name,
    summary: prose(summary).replace(/\.$/, '') || 'It has no documentation',
    notes: [paragraphs.filter(Boolean).join('\n\n')],
    arguments: argumentsOf(options),
    returns: returned.length ? Object.fromEntries(returned) : undefined,
    examples: typeof examples === 'string' ? examples.replace(/^\s*---\n/, '') : '',
  }
}

const mapping = (value: Json | undefined): JsonObject => (isObject(value) ? value : {})
const itemsOf = (value: Json | undefined): Json[] => [value].flat().filter(each => each != null)
const textOf = (value: Json | undefined): string =>
  value == null ? '' : typeof value === 'string' ? value : stringifyJson(value)
const prose = (value: Json | undefined): string => itemsOf(value).map(textOf).map(plain).join(' ')

function argumentsOf(options: Json | undefined): PageArguments {
  return Object.fromEntries(
    Object.entries(mapping(options)).map(([name, option]) => {
      const spec = mapping(option)
      // Choices may come with a description each.
      const described = Object.entries(mapping(spec.choices))
      const choices = described.length ? described.map(([choice]) => choice) : itemsOf(spec.choices).map(textOf)
      const aliases = itemsOf(spec.aliases).map(textOf)
      return [
        name,
        {
          type: textOf(spec.type) || 'str',
          elements: textOf(spec.elements) || undefined,
          description: [prose(spec.description), ...described.map(([choice, text]) => `\`${choice}\`: ${prose(text)}`)]
            .filter(Boolean)
            .join(' '),
          required: spec.required === true || undefined,
          default: spec.default ?? undefined,
          choices: choices.length ? choices : undefined,
          aliases: aliases.length ? aliases : undefined,
          options: argumentsOf(spec.suboptions),
        },
      ]
    }),
  )
}

const returnsOf = (returns: Json | undefined, prefix: string): [string, string][] =>
  Object.entries(mapping(returns)).flatMap(([name, value]) => [
    [prefix + name, prose(isObject(value) ? value.description : value)] as [string, string],
    ...returnsOf(mapping(value).contains, `${prefix}${name}.`),
  ])

/** In these a backslash keeps the next character, which may be a bracket. */
const MARKUP = /\b(O|V|E|RV)\(((?:\\.|[^\\)])*)\)|\b([BCILMPRU])\(([^)]*)\)|\bHORIZONTALLINE\b/g

/** Ansible's markup as Markdown, on one line. */
const plain = (text: string): string =>
  text
    .replace(/\s+/g, ' ')
    .replace(MARKUP, (_, semantic?: string, escaped?: string, tag?: string, body: string = '') => {
      if (semantic) return `\`${escaped?.replace(/^(ignore|[\w.]+#\w+):/, '').replace(/\\(.)/g, '$1')}\``
      const [, label = body, target] = /^(.*), *(\S*)$/.exec(body) ?? []
      if (tag === 'L') return target ? `[${label}](${target})` : label
      if (tag === 'R') return label
      if (tag === 'B') return `**${body}**`
      if (tag === 'I') return `*${body}*`
      return !tag || tag === 'U' ? body : `\`${tag === 'P' ? body.replace(/#\w+$/, '') : body}\``
    })
    .trim()
