import path from 'node:path'
import type { Connection, Impersonation } from '../../../kube/login/identity.js'
import { readKubeconfig, type Kubeconfig } from '../../../kube/login/kubeconfig.js'
import { expandPath } from '../../../machine/files/expand-path.js'
import type { ModuleContext } from '../../../module/define.js'
import type { ArgumentSchema, ArgumentSpec, Arguments } from '../../../module/schema.js'
import { InputError } from '../../../values/input-error.js'
import { isObject, type Json } from '../../../values/json.js'

/** How kubernetes.core's modules name a cluster. Each argument falls back on the variable K8S_AUTH_<its name>. */
export const CONNECTION_ARGUMENTS = {
  kubeconfig: {
    type: 'raw',
    description: 'The path of a kubeconfig, its content as a mapping, or a list of these. By default, as for kubectl.',
  },
  context: { type: 'str', description: 'The context to use. By default, the current one.' },
  host: { type: 'str', description: "The API server's URL. With credentials beside it, no kubeconfig is read." },
  api_key: { type: 'str', secret: true, description: 'A bearer token.' },
  username: { type: 'str', description: 'For HTTP basic authentication.' },
  password: { type: 'str', secret: true, description: 'For HTTP basic authentication.' },
  client_cert: { type: 'path', aliases: ['cert_file'], description: 'A client certificate.' },
  client_key: { type: 'path', aliases: ['key_file'], description: "The client certificate's key." },
  ca_cert: {
    type: 'path',
    aliases: ['ssl_ca_cert'],
    description: "The authority that signed the server's certificate.",
  },
  validate_certs: { type: 'bool', aliases: ['verify_ssl'], description: "Whether to check the server's certificate." },
  proxy: { type: 'str', description: 'The URL of an HTTP or SOCKS5 proxy.' },
  no_proxy: { type: 'str', description: 'Hosts, domains and networks to reach with no proxy, with commas between.' },
  proxy_headers: {
    type: 'dict',
    description: 'What to tell the proxy.',
    options: {
      proxy_basic_auth: { type: 'str', secret: true, description: 'user:password, sent as Proxy-Authorization.' },
      basic_auth: { type: 'str', secret: true, description: 'Not supported: kubectl cannot send it to a proxy.' },
      user_agent: { type: 'str', description: 'Earns a warning: kubectl sends its own.' },
    },
  },
  persist_config: { type: 'bool', description: 'false keeps a renewed OIDC token from being saved in the kubeconfig.' },
  impersonate_user: { type: 'str', description: 'The user to act as.' },
  impersonate_groups: { type: 'list', elements: 'str', description: "That user's groups." },
} as const satisfies ArgumentSchema

type Args = Partial<Arguments<typeof CONNECTION_ARGUMENTS>>
type NamesOf<Type> = { [Name in keyof Args]-?: Args[Name] extends Type | undefined ? Name : never }[keyof Args]

const SECRET_FIELDS = /^(token|password|client-key-data|client-secret|(access|refresh|id)-token)$/

export function connectionOf(args: Args, ctx: ModuleContext): Connection {
  const text = (name: NamesOf<string>): string | undefined => args[name] || variableFor(name, ctx)
  const file = (name: NamesOf<string>): string | undefined => {
    const given = text(name)
    return given && ctx.files.stored(ctx.files.find(expandPath(given, ctx.env)))
  }
  const flag = (name: NamesOf<boolean>): boolean | undefined => {
    const variable = variableFor(name, ctx)
    return args[name] ?? (variable ? !/^(0|false|no|off)$/i.test(variable) : undefined)
  }
  const groups = args.impersonate_groups ?? variableFor('impersonate_groups', ctx)?.split(',')
  return {
    kubeconfig: kubeconfigsOf(args.kubeconfig, ctx),
    // These two choose the cluster, so a blank one is not the same as none.
    context: args.context ?? ctx.env.K8S_AUTH_CONTEXT,
    host: text('host') ?? args.host ?? ctx.env.K8S_AUTH_HOST,
    token: text('api_key')?.trim(),
    username: text('username'),
    password: text('password'),
    clientCert: file('client_cert'),
    clientKey: file('client_key'),
    caCert: file('ca_cert'),
    validateCerts: flag('validate_certs'),
    proxy: text('proxy'),
    proxyLogin: proxyLoginOf(args, Boolean(text('proxy')), ctx),
    noProxy: text('no_proxy'),
    persistConfig: flag('persist_config'),
    // An empty argument turns off an impersonation that the environment asks for.
    impersonate: impersonationOf(args.impersonate_user ?? variableFor('impersonate_user', ctx), groups),
  }
}

function variableFor(name: keyof Args, ctx: ModuleContext): string | undefined {
  const { aliases = [], secret }: ArgumentSpec = CONNECTION_ARGUMENTS[name]
  const value = [name, ...aliases].map(each => ctx.env[`K8S_AUTH_${each.toUpperCase()}`]).find(Boolean)
  if (value && secret) ctx.markSecret(value)
  return value
}

function kubeconfigsOf(given: Json | undefined, ctx: ModuleContext): Connection['kubeconfig'] {
  const read = (item: Json | undefined): Kubeconfig[] => {
    if (!item) return []
    if (isObject(item)) {
      markSecretsIn(item, ctx)
      return Object.keys(item).length ? [{ label: 'given inline', content: item, folder: ctx.files.resolve('.') }] : []
    }
    // Text with a line break is a kubeconfig's content, which a message about a missing file would print.
    if (typeof item !== 'string' || item.includes('\n'))
      throw new InputError("The argument 'kubeconfig' must be a path or a mapping. Pass YAML text through from_yaml.")
    const names = item.split(path.delimiter).filter(Boolean)
    const files = names.map(name => ctx.files.find(expandPath(name, ctx.env)))
    return files.map(file => readKubeconfig(file, ctx.files.readSourceText(file), ctx.hostFiles))
  }
  const configs = (Array.isArray(given) ? given : [given]).flatMap(read)
  if (configs.length) return configs
  if (Array.isArray(given) ? given.length : typeof given === 'string' && given)
    throw new InputError("Every entry of 'kubeconfig' is blank. Fill them in, or use omit for the usual kubeconfig.")
  const paths = variableFor('kubeconfig', ctx)?.split(path.delimiter).filter(Boolean)
  return paths?.map(name => ctx.files.resolve(expandPath(name, ctx.env))).join(path.delimiter)
}

function markSecretsIn(value: Json | undefined, ctx: ModuleContext): void {
  for (const [key, item] of typeof value === 'object' && value ? Object.entries(value) : []) {
    if (typeof item === 'string' && SECRET_FIELDS.test(key)) ctx.markSecret(item)
    else markSecretsIn(item, ctx)
  }
}

function proxyLoginOf({ proxy_headers: given }: Args, hasProxy: boolean, ctx: ModuleContext): string | undefined {
  const header = (name: keyof NonNullable<typeof given>): string | undefined =>
    given ? given[name] : ctx.env[`K8S_AUTH_PROXY_HEADERS_${name.toUpperCase()}`]
  if (hasProxy && header('basic_auth'))
    throw new InputError('proxy_headers.basic_auth is not supported. Log in to the proxy with proxy_basic_auth.')
  if (hasProxy && header('user_agent')) ctx.warn('proxy_headers.user_agent is not sent: kubectl sends its own.')
  const login = header('proxy_basic_auth')
  if (login) ctx.markSecret(login)
  return login
}

function impersonationOf(user: string | undefined, given: string[] = []): Impersonation | undefined {
  const groups = given.filter(Boolean)
  if (!user && groups.length) throw new InputError('impersonate_groups needs impersonate_user. Name the user too.')
  return user ? { user, groups } : undefined
}
