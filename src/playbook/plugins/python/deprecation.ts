import { asSentence } from '../../../values/input-error.js'

/** `when` is the version or the date of the removal. */
export function deprecationNotice(text: string, when?: string | null, collection?: string | null): string {
  const time = when && (/^\d{4}-/.test(when) ? `after ${when}` : `in version ${when}`)
  const outlook = time ? ` It will be removed ${collection ? `from ${collection} ` : ''}${time}.` : ''
  return `Deprecated: ${asSentence(text)}${outlook}`
}
