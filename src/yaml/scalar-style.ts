import { playbookScalar } from './playbook-scalars.js'

export type ScalarStyle = '' | "'" | '"' | '|' | '>'

export const LINE_BREAK = /[\n\r\x85\u2028\u2029]/
/** What libyaml writes only as an escape. That includes tabs, and characters beyond U+FFFF. */
export const UNPRINTABLE = /[^\n -~\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u

const BREAKS_PLAIN = /^(---|\.\.\.|[-?]( |$)|[ #,[\]{}&*!|>'"%@`])|:( |$)| #| $/
const BREAKS_PLAIN_IN_FLOW = /[,?[\]{}:]|^$/
/** YAML 1.1 gives these a type too, though they have no value that we could read. */
const RESERVED =
  /^(<<|=|[-+]?0[bx]_+|\d{4}-\d\d-\d\d|\d{4}-\d\d?-\d\d?([Tt]| +)\d\d?:\d\d:\d\d(\.\d*)?( *(Z|[-+]\d\d?(:\d\d)?))?)$/

export interface ScalarPlace {
  inFlow: boolean
  isKey: boolean
}

/** Whether the text, unquoted, would be read back as text. */
export const readsAsText = (text: string): boolean => playbookScalar(text) === text && !RESERVED.test(text)

/** The style nearest to the wanted one that can hold this text, as libyaml picks it. */
export function chooseStyle(text: string, wanted: ScalarStyle, { inFlow, isKey }: ScalarPlace): ScalarStyle {
  if (wanted === '"' || UNPRINTABLE.test(text) || / [\n\u2028\u2029]/.test(text)) return '"'
  if (wanted === '|' || wanted === '>') return inFlow || isKey || !text || text.endsWith(' ') ? '"' : wanted
  if (LINE_BREAK.test(text)) return /[\n\u2028\u2029] /.test(text) ? '"' : "'"
  return wanted === "'" || BREAKS_PLAIN.test(text) || (inFlow && BREAKS_PLAIN_IN_FLOW.test(text)) ? "'" : ''
}
