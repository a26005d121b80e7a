import { InputError } from '../../values/input-error.js'

export interface UrlParts {
  scheme: string
  netloc: string
  path: string
  query: string
  fragment: string
}

const PARTS = /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is

/** Python's `urlsplit`, which cuts any text into parts and changes none of them. `URL` would refuse or tidy it. */
export function splitUrl(text: string): UrlParts {
  const cleaned = text.replace(/^[^!-\uffff]+|[\t\r\n]/g, '')
  const [, scheme = '', netloc = '', path = '', query = '', fragment = ''] = PARTS.exec(cleaned) ?? []
  if (netloc.includes('[') !== netloc.includes(']')) throw new InputError('the URL has an invalid IPv6 address.')
  return { scheme: scheme.toLowerCase(), netloc, path, query, fragment }
}
