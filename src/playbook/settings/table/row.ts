/** What becomes of a setting that is not at its default: obeyed, a warning, an error, or nothing. */
export type Standing = 'honoured' | 'display-only' | 'refused' | 'refused-if-legacy' | 'no-bearing'

export type SettingValue = boolean | number | string | string[] | null

export interface Row<T extends SettingValue = SettingValue> {
  type: 'boolean' | 'integer' | 'float' | 'string' | 'list' | 'path' | 'pathspec' | 'pathlist'
  /** `{{HOME}}` stands for the setting ANSIBLE_HOME. */
  default: SettingValue
  /** `section.key` of ansible.cfg, `ENVIRONMENT_VARIABLE` and `playbook_variable`. Of each sort, the last one set wins. */
  names: string
  choices?: readonly string[]
  /** Never set: it carries the type of the setting's value. */
  value?: T
}

export type Setting<T extends SettingValue = SettingValue> = Row<T> & {
  standing: Standing
  /** What the setting is about, or why it has this standing. */
  note: string
}

type Or<T, Default> = Default extends null ? T | null : T

const typed =
  <T extends SettingValue, Written extends SettingValue = T>(type: Row['type']) =>
  <Default extends Written | null>(fallback: Default, names: string): Row<Or<T, Default>> => ({
    type,
    default: fallback,
    names,
  })

export const flag = typed<boolean>('boolean')
export const integer = typed<number>('integer')
export const float = typed<number>('float')
export const text = typed<string>('string')
export const path = typed<string>('path')
export const list = typed<string[], string | string[]>('list')
/** Paths between colons. */
export const pathspec = typed<string[], string>('pathspec')
/** Paths between commas. */
export const pathlist = typed<string[], string>('pathlist')

/** The first choice is the default. */
export const choice = <const T extends string>(choices: readonly [T, ...T[]], names: string): Row<T> => ({
  type: 'string',
  default: choices[0],
  names,
  choices,
})

export const pluginPath = (folder: string, names: string): Row<string[]> =>
  pathspec(`{{HOME}}/plugins/${folder}:/usr/share/ansible/plugins/${folder}`, names)

/** Endings of files that are neither inventories nor modules. */
export const NOT_SOURCES = ['.pyc', '.pyo', '.swp', '.bak', '~', '.rpm', '.md', '.txt', '.rst']

const standingAs =
  (standing: Standing) =>
  <Rows extends Record<string, Row>>(note: string, rows: Rows): { [Name in keyof Rows]: Rows[Name] & Setting } => {
    for (const row of Object.values(rows)) Object.assign(row, { standing, note })
    return rows as { [Name in keyof Rows]: Rows[Name] & Setting }
  }

export const honoured = standingAs('honoured')
export const displayOnly = standingAs('display-only')
export const refused = standingAs('refused')
export const refusedIfLegacy = standingAs('refused-if-legacy')
export const noBearing = standingAs('no-bearing')

export function namesOf({ names }: Row): Record<'ini' | 'env' | 'vars', string[]> {
  const all = names.split(' ').filter(Boolean)
  return {
    ini: all.filter(name => name.includes('.')),
    env: all.filter(name => /^[A-Z\d_]+$/.test(name)),
    vars: all.filter(name => /^[a-z\d_]+$/.test(name)),
  }
}
