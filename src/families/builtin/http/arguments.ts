import type { HttpOptions } from '../../../machine/http/client.js'
import type { ModuleContext } from '../../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../../module/schema.js'

/** What `uri` and `get_url` share. Each adds a timeout and credentials, with its own defaults and aliases. */
export const HTTP_ARGUMENTS = {
  url: { type: 'str', required: true, description: 'An http, https or file URL.' },
  headers: {
    type: 'strings',
    description: 'Headers to send. Those that hold credentials do not follow a redirect to another origin.',
  },
  unredirected_headers: { type: 'list', elements: 'str', default: [], description: 'Headers that follow no redirect.' },
  http_agent: { type: 'str', default: 'ansible-httpget', description: 'The User-Agent header.' },
  force: { type: 'bool', default: false, description: 'Fetch afresh, however new dest or a cached copy is.' },
  force_basic_auth: { type: 'bool', default: false, description: 'Send the credentials without waiting for a 401.' },
  use_netrc: { type: 'bool', default: true, description: 'Take credentials from ~/.netrc if none are given.' },
  use_proxy: { type: 'bool', default: true, description: 'Honour http_proxy, https_proxy and no_proxy.' },
  use_gssapi: {
    type: 'bool',
    default: false,
    description: "Left to Ansible's module.",
    refusal: () => 'use_gssapi is not supported. Install Ansible, or run curl --negotiate in a command task.',
  },
  validate_certs: { type: 'bool', default: true, description: "Check the server's certificate." },
  client_cert: { type: 'path', description: 'A client certificate in PEM, perhaps with its key.' },
  client_key: { type: 'path', description: 'Its key.' },
  ciphers: { type: 'list', elements: 'str', description: "TLS ciphers, in OpenSSL's names." },
  decompress: { type: 'bool', default: true, description: 'Unpack an answer whose Content-Encoding is gzip.' },
} as const satisfies ArgumentSchema

type HttpArguments = Arguments<typeof HTTP_ARGUMENTS> & {
  timeout: number
  url_username?: string
  url_password?: string
  ca_path?: string
  unix_socket?: string
}

export const contextOptions = (ctx: ModuleContext): HttpOptions => ({
  env: ctx.env,
  signal: ctx.signal,
  markSecret: text => ctx.markSecret(text),
})

export function httpOptions(ctx: ModuleContext, args: HttpArguments): HttpOptions {
  const locate = (name: string | undefined): string | undefined => name && ctx.files.stored(name)
  return {
    ...contextOptions(ctx),
    headers: args.headers,
    unredirectedHeaders: args.unredirected_headers,
    userAgent: args.http_agent,
    force: args.force,
    timeout: args.timeout,
    username: args.url_username,
    password: args.url_password,
    forceBasicAuth: args.force_basic_auth,
    useNetrc: args.use_netrc,
    useProxy: args.use_proxy,
    unixSocket: locate(args.unix_socket),
    validateCerts: args.validate_certs,
    caPath: locate(args.ca_path),
    clientCert: locate(args.client_cert),
    clientKey: locate(args.client_key),
    ciphers: args.ciphers,
    decompress: args.decompress,
  }
}
