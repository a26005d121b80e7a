import { InputError } from '../../../values/input-error.js'
import { isDict, type Value } from '../../../values/value.js'
import { builtin, type Library } from '../../callable.js'
import { asString, choose, iterate, truthy } from '../../convert.js'
import { toPair } from '../../methods/dict.js'
import { encode } from '../../python/bytes.js'
import { splitUrl } from '../../python/url.js'

const percentEncode = (value: Value, unsafe: RegExp): string =>
  encode(value)
    .toString('latin1')
    .replace(unsafe, byte => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`)

const forQuery = (value: Value): string => percentEncode(value, /[^\w.~ -]/g).replaceAll(' ', '+')

function components(url: string): Map<string, Value> {
  const { scheme, netloc, path, query, fragment } = splitUrl(url)
  const [, username = null, password = null, address = ''] = /^(?:([^:]*)(?::(.*))?@)?([^@]*)$/s.exec(netloc) ?? []
  const [, host = '', port] = /^\[(.*?)\][^:]*(?::(.*))?/s.exec(address) ?? /^([^:]*)(?::(.*))?/s.exec(address) ?? []
  if (port && !(/^\d+$/.test(port) && Number(port) <= 65_535))
    throw new InputError("the URL's port is not a number from 0 to 65535.")
  const hostname = host.replace(/^[^%]*/, name => name.toLowerCase()) || null
  return new Map(
    Object.entries({
      fragment,
      hostname,
      netloc,
      password,
      path,
      port: port ? Number(port) : null,
      query,
      scheme,
      username,
    }),
  )
}

export const URL_FILTERS: Library = {
  urlencode: builtin('value', value => {
    if (!isDict(value) && !Array.isArray(value)) return percentEncode(value, /[^\w.~/-]/g)
    const pairs = isDict(value) ? [...value] : iterate(value).map(toPair)
    return pairs.map(pair => pair.map(forQuery).join('=')).join('&')
  }),
  urldecode: builtin('string', text =>
    asString(text)
      .replaceAll('+', ' ')
      .replace(/(%[\da-f]{2})+/gi, bytes => Buffer.from(bytes.replaceAll('%', ''), 'hex').toString()),
  ),
  urlsplit: builtin('value, query=', (url, name = '') =>
    truthy(name) ? choose(components(asString(url)), name, 'the component') : components(asString(url)),
  ),
}
