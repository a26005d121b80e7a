import { fetchText } from '../../machine/http/client.js'
import { asString } from '../../templating/convert.js'
import type { Engine } from '../../templating/engine.js'
import { InputError } from '../../values/input-error.js'
import type { Dict, Value } from '../../values/value.js'
import { splitAtNewlines } from './commands.js'
import type { Lookup } from './define.js'
import { readOptions } from './options.js'

const OPTIONS = {
  validate_certs: { type: 'bool', default: true },
  split_lines: { type: 'bool', default: true },
  use_proxy: { type: 'bool', default: true },
  username: { type: 'str' },
  password: { type: 'str', secret: true },
  headers: { type: 'strings' },
  force: { type: 'bool' },
  timeout: { type: 'float', default: 10 },
  http_agent: { type: 'str' },
  force_basic_auth: { type: 'bool' },
  follow_redirects: { type: 'str', choices: ['all', 'none', 'safe', 'urllib2', 'yes', 'no'] },
  use_gssapi: { type: 'bool' },
  use_netrc: { type: 'bool' },
  unix_socket: { type: 'path' },
  ca_path: { type: 'path' },
  unredirected_headers: { type: 'list', elements: 'str' },
  ciphers: { type: 'list', elements: 'str' },
} as const

/** The options that a variable `ansible_lookup_url_NAME`, or the same in capitals in the environment, may set. */
const SETTINGS = {
  force: 'force',
  timeout: 'timeout',
  http_agent: 'agent',
  force_basic_auth: 'force_basic_auth',
  follow_redirects: 'follow_redirects',
  use_gssapi: 'use_gssapi',
  use_netrc: 'use_netrc',
  unix_socket: 'unix_socket',
  ca_path: 'ca_path',
  unredirected_headers: 'unredir_headers',
  ciphers: 'ciphers',
}

export const url: Lookup = async (terms, given, context, engine) => {
  const settings = await settingsIn(engine, context.env)
  const options = readOptions('url', OPTIONS, new Map([...settings, ...given]), context, engine)
  if (options.use_gssapi) throw new InputError('use_gssapi is not supported. Give a token in headers instead.')
  await context.awaitControllers()
  const found: Value[] = []
  for (const address of terms.map(asString)) {
    const text = await fetchText(address, {
      env: context.env,
      signal: context.signal,
      markSecret: secret => context.markSecret(secret),
      validateCerts: options.validate_certs,
      useProxy: options.use_proxy,
      username: options.username,
      password: options.password,
      headers: options.headers,
      force: options.force,
      timeout: options.timeout,
      userAgent: options.http_agent,
      forceBasicAuth: options.force_basic_auth,
      followRedirects: options.follow_redirects,
      useNetrc: options.use_netrc,
      unixSocket: options.unix_socket,
      caPath: options.ca_path,
      unredirectedHeaders: options.unredirected_headers,
      ciphers: options.ciphers,
    })
    found.push(options.split_lines ? splitAtNewlines(text) : text)
  }
  return found.flat()
}

async function settingsIn(engine: Engine, env: NodeJS.ProcessEnv): Promise<Dict> {
  const settings: Dict = new Map()
  for (const [option, ending] of Object.entries(SETTINGS)) {
    const name = `ansible_lookup_url_${ending}`
    const value = engine.variables.get(name) ?? env[name.toUpperCase()]
    if (value !== undefined) settings.set(option, await engine.resolve(value))
  }
  return settings
}
