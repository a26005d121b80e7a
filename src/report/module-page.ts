import type { Documented } from '../module/define.js'
import type { ArgumentSpec } from '../module/schema.js'
import { stringifyJson, type Json } from '../values/json.js'

/** Ansible's modules have more types than ours. */
type PageArgument = Omit<ArgumentSpec, 'type' | 'elements' | 'options'> & {
  type: string
  elements?: string
  options?: PageArguments
}
export type PageArguments = Readonly<Record<string, PageArgument>>
export type Page = Omit<Documented, 'arguments'> & { arguments: PageArguments }

const TYPE_NAMES: Partial<Record<string, string>> = { strings: 'dict', value: 'raw' }

/**
 * One module's page, from its definition. It is Markdown that also reads well as plain text.
 * `shared` says where to find the arguments that the caller has left out.
 */
export function modulePage(module: Page, aliases: string[], shared?: string): string {
  const groups = (label: string, all: Documented['exclusive'] = []): string[] =>
    all.map(group => `${label}: ${group.join(', ')}.`)
  const sections = [
    `## ${module.name}`,
    `${module.summary}.`,
    module.notes?.join('\n'),
    aliases.length > 0 && `Also called: ${aliases.join(', ')}.`,
    Object.keys(module.arguments).length > 0 && `Arguments:\n\n${argumentLines(module.arguments).join('\n')}`,
    shared,
    [...groups('At most one of', module.exclusive), ...groups('At least one of', module.requiredOneOf)].join('\n'),
    module.returns &&
      `Returns:\n\n${Object.entries(module.returns)
        .map(([key, text]) => `- \`${key}\`: ${text}`)
        .join('\n')}`,
    module.examples.trim() && `\`\`\`yaml\n${module.examples.trim()}\n\`\`\``,
  ]
  return `${sections.filter(Boolean).join('\n\n')}\n`
}

export function argumentLines(schema: PageArguments, margin = ''): string[] {
  const typeName = (type: string): string => TYPE_NAMES[type] ?? type
  return Object.entries(schema).flatMap(([name, spec]) => {
    const facts = [
      spec.choices?.join(' | ') ?? (spec.elements ? `list of ${typeName(spec.elements)}` : typeName(spec.type)),
      spec.required && 'required',
      spec.default !== undefined && `default ${stringifyJson(spec.default as Json)}`,
      spec.secret && 'secret',
      spec.aliases && `or ${spec.aliases.join(', ')}`,
    ]
    return [
      `${margin}- \`${name}\` (${facts.filter(Boolean).join('; ')}): ${spec.description}`,
      ...argumentLines(spec.options ?? {}, `${margin}  `),
    ]
  })
}
