import { fetchText } from '../../machine/http/client.js'
import { asString } from '../../templating/convert.js'
import type { Engine } from '../../templating/engine.js'
import { InputError } from '../../values/input-error.js'
import type { Dict, Value } from '../../values/value.js'
import { splitAtNewlines } from './commands.js'
import type { Config } from '../settings/config.js'
import { isSettingName } from '../settings/table/index.js'
import { readSetting } from './config.js'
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

export const url: Lookup = async (terms, given, context, engine) => {
  const settings = await settingsIn(engine, context.config)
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

/** The options that a variable, the environment or ansible.cfg sets. */
async function settingsIn(engine: Engine, config: Config): Promise<Dict> {
  const settings: Dict = new Map()
  for (const option of Object.keys(OPTIONS)) {
    const name = `lookup.url.${option}`
    const found = isSettingName(name) && (await readSetting(name, config, engine))
    if (found && found.origin !== 'default') settings.set(option, found.value)
  }
  return settings
}
