import { InputError } from './input-error.js'
import { checkSize } from './limits.js'

export type Section = Map<string, string | null>

export interface IniRules {
  /** Gives a key the form that it is stored in. */
  fold: (key: string) => string
  allowNoValue?: boolean
  /** What to try for a file that has no [section]. */
  advice?: string
}

/** Reads an INI file as Python's configparser does. A line that is indented further continues the value above it. */
export function readSections(
  text: string,
  file: string,
  { fold, allowNoValue, advice = 'Put one above it.' }: IniRules,
): Map<string, Section> {
  const sections = new Map<string, Section>([['DEFAULT', new Map()]])
  let section: Section | undefined
  /** The key whose value may continue, and the line ends since its last text. */
  let open: { key: string; indent: number; breaks: number } | undefined
  for (const { 0: whole, index: offset } of text.matchAll(/[^\n]*\n|[^\n]+/g)) {
    const fault = (message: string): InputError => new InputError(message, { file, text, offset })
    const line = whole.trim()
    const indent = whole.search(/\S/)
    if (/^[#;]/.test(line)) continue
    if (!line || (open && indent > open.indent)) {
      if (open) open.breaks++
      if (!open || !line) continue
      section?.set(open.key, `${section.get(open.key)}${'\n'.repeat(open.breaks)}${line}`)
      open.breaks = 0
      continue
    }
    open = undefined
    const [, header] = /^\[(.+)\]/.exec(line) ?? []
    if (header !== undefined) {
      if (header !== 'DEFAULT' && sections.has(header)) throw fault(`Duplicate section '${header}'.`)
      sections.set(header, (section = sections.get(header) ?? new Map()))
      continue
    }
    if (!section) throw fault(`This line comes before any [section]. ${advice}`)
    const cut = line.search(/[=:]/)
    if (cut === 0 || (cut < 0 && !allowNoValue)) throw fault('Expected key=value.')
    const key = fold(cut < 0 ? line : line.slice(0, cut).trimEnd())
    if (section.has(key)) throw fault(`Duplicate option '${key}'.`)
    const value = cut < 0 ? null : line.slice(cut + 1).trimStart()
    section.set(key, value)
    if (value !== null) open = { key, indent, breaks: 0 }
  }
  return sections
}

/** A section as its readers see it: with the keys of [DEFAULT] that it lacks. */
export const withDefaults = (sections: Map<string, Section>, own: Section): Section =>
  new Map([...(sections.get('DEFAULT') ?? []), ...own])

const DEEPEST_REFERENCE = 10

/** A key's value, with `%(other)s` filled in and `%%` made `%`. */
export function interpolate(key: string, section: Section, fold: IniRules['fold'], depth = 0): string | null {
  const fault = (reason: string): InputError =>
    new InputError(`The value of '${key}' ${reason}. Write %% for a %, or give the ini lookup interpolation=false.`)
  if (depth > DEEPEST_REFERENCE) throw fault('refers to itself')
  let length = 0
  const filled = section.get(key)?.replace(/%(?:%|\(([^)]+)\)s)?/g, (token, other?: string) => {
    if (token === '%%') return '%'
    if (other === undefined) throw fault('has a lone %')
    if (!section.has(fold(other))) throw fault(`refers to '${other}', which is missing`)
    const text = interpolate(fold(other), section, fold, depth + 1) ?? ''
    checkSize((length += text.length), 'textLength')
    return text
  })
  return filled ?? null
}
