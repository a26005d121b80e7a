import type { Connection } from '../../gcp/api.js'
import type { Credentials } from '../../gcp/credentials.js'
import { expandPath } from '../../machine/files/expand-path.js'
import { readTextFile } from '../../machine/files/text-file.js'
import { proxyFor } from '../../machine/http/connection.js'
import type { ModuleContext } from '../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../module/schema.js'
import { InputError } from '../../values/input-error.js'
import { isObject, textAt, type Json, type JsonObject } from '../../values/json.js'

const AUTH_KINDS = ['serviceaccount', 'accesstoken', 'application', 'machineaccount'] as const
const COMPUTE_SCOPE = 'https://www.googleapis.com/auth/compute'
const LONGEST_TIMEOUT = 86_400

export const LOGIN_ARGUMENTS = {
  project: { type: 'str', description: "Or GCP_PROJECT, or else the service account's own project." },
  auth_kind: { type: 'str', choices: AUTH_KINDS, description: 'How to log in. Required, here or as GCP_AUTH_KIND.' },
  service_account_file: { type: 'path', description: 'A JSON key file. Or GCP_SERVICE_ACCOUNT_FILE.' },
  service_account_contents: {
    type: 'raw',
    secret: true,
    description: 'A JSON key, as text or a mapping. Or GCP_SERVICE_ACCOUNT_CONTENTS.',
  },
  service_account_email: { type: 'str', description: 'For machineaccount. Or GCP_SERVICE_ACCOUNT_EMAIL.' },
  access_token: { type: 'str', secret: true, description: 'For accesstoken. Or GCP_ACCESS_TOKEN.' },
  scopes: { type: 'list', elements: 'str', description: "OAuth scopes; Compute's by default. Or GCP_SCOPES." },
  env_type: { type: 'str', description: 'Added to the User-Agent. Or GCP_ENV_TYPE.' },
  api_root: { type: 'str', description: 'In place of https://compute.googleapis.com. Or TRUEUP_GCP_API_ROOT.' },
  token_url: { type: 'str', description: "In place of the key's token_uri. Or TRUEUP_GCP_TOKEN_URL." },
  timeout: { type: 'float', default: 600, description: 'Seconds for the whole task.' },
} as const satisfies ArgumentSchema

export type LoginArgs = Arguments<typeof LOGIN_ARGUMENTS>

const KIND_OF_ARGUMENT = {
  service_account_file: 'serviceaccount',
  service_account_contents: 'serviceaccount',
  service_account_email: 'machineaccount',
  access_token: 'accesstoken',
} as const

export function connectionOf(args: LoginArgs, ctx: ModuleContext): Connection {
  const { env } = ctx
  const { credentials, key } = credentialsOf(args, ctx)
  const project = args.project || env.GCP_PROJECT || textAt(key, 'project_id')
  if (!project) throw new InputError("No project is named. Set the 'project' argument or GCP_PROJECT.")
  if (!/^[a-z0-9][a-z0-9.:-]*$/.test(project)) throw new InputError(`'${project}' is not a project ID.`)
  if (args.timeout <= 0 || args.timeout > LONGEST_TIMEOUT)
    throw new InputError(`The argument 'timeout' must be above 0 and at most ${LONGEST_TIMEOUT}.`)
  const apiRoot = args.api_root || env.TRUEUP_GCP_API_ROOT || 'https://compute.googleapis.com'
  const tokenUrl = args.token_url || env.TRUEUP_GCP_TOKEN_URL || textAt(key, 'token_uri')
  return {
    project,
    credentials,
    apiRoot: endpoint(apiRoot, 'api_root').replace(/(\/compute\/v1)?\/*$/, ''),
    tokenUrl: tokenUrl ? endpoint(tokenUrl, 'token_url') : undefined,
    userAgent: `trueup ${encodeURIComponent(args.env_type || env.GCP_ENV_TYPE || '')}`.trim(),
    timeoutSeconds: args.timeout,
    proxyFor: url => (isLoopback(url) ? undefined : proxyFor(url, env)),
  }
}

function credentialsOf(args: LoginArgs, ctx: ModuleContext): { credentials: Credentials; key?: JsonObject } {
  const { env } = ctx
  const kind = args.auth_kind ?? AUTH_KINDS.find(each => each === env.GCP_AUTH_KIND)
  if (!kind) throw new InputError(`Set 'auth_kind' or GCP_AUTH_KIND to one of ${AUTH_KINDS.join(', ')}.`)
  for (const [argument, owner] of Object.entries(KIND_OF_ARGUMENT))
    if (args[argument as keyof LoginArgs] && kind !== owner)
      throw new InputError(`'${argument}' only works with auth_kind: ${owner}, and auth_kind is ${kind}.`)

  if (kind === 'machineaccount')
    return { credentials: { kind, email: args.service_account_email || env.GCP_SERVICE_ACCOUNT_EMAIL } }
  if (kind === 'accesstoken') {
    const token = (args.access_token || env.GCP_ACCESS_TOKEN)?.trim() ?? ''
    ctx.markSecret(token)
    if (/^[!-~]+$/.test(token)) return { credentials: { kind, token } }
    throw new InputError("auth_kind: accesstoken needs a token of one word in 'access_token' or GCP_ACCESS_TOKEN.")
  }

  const named = (args.scopes ?? env.GCP_SCOPES?.split(',') ?? []).map(scope => scope.trim()).filter(Boolean)
  const scopes = named.length ? named : [COMPUTE_SCOPE]
  const file = env.GOOGLE_APPLICATION_CREDENTIALS || undefined
  const key = kind === 'serviceaccount' ? serviceAccountKey(args, ctx) : file ? keyIn(file, ctx) : undefined
  if (kind === 'application' && key?.type !== 'service_account') return { credentials: { kind, file, scopes } }
  const [email, privateKey] = [textAt(key, 'client_email'), textAt(key, 'private_key')]
  if (!email || !privateKey) throw new InputError("The service account's key needs client_email and private_key.")
  // A key that went through an environment variable or a secret store often has its line breaks spelt out.
  return { credentials: { kind: 'serviceaccount', email, privateKey: privateKey.replaceAll('\\n', '\n'), scopes }, key }
}

function serviceAccountKey(args: LoginArgs, ctx: ModuleContext): JsonObject {
  const { GCP_SERVICE_ACCOUNT_FILE: file, GCP_SERVICE_ACCOUNT_CONTENTS: contents } = ctx.env
  if (args.service_account_file) return keyIn(args.service_account_file, ctx)
  if (args.service_account_contents) return readKey(args.service_account_contents, 'service_account_contents', ctx)
  if (file) return keyIn(expandPath(file, ctx.env), ctx)
  if (contents) return readKey(contents, 'GCP_SERVICE_ACCOUNT_CONTENTS', ctx)
  throw new InputError("auth_kind: serviceaccount needs 'service_account_file' or 'service_account_contents'.")
}

function keyIn(file: string, ctx: ModuleContext): JsonObject {
  // The error for a missing file would print it.
  if (/PRIVATE KEY|^\s*\{/.test(file))
    throw new InputError("A key was given where its file's name belongs. Pass it as 'service_account_contents'.")
  return readKey(readTextFile(ctx.files.resolve(file)), file, ctx)
}

function readKey(given: Json, source: string, ctx: ModuleContext): JsonObject {
  let key: unknown = given
  try {
    if (typeof given === 'string') key = JSON.parse(given.trim())
  } catch {
    // The parser's message quotes the text, so it is not passed on.
  }
  if (!isObject(key)) throw new InputError(`${source} does not hold a JSON key, as Google's console downloads it.`)
  for (const field of ['private_key', 'client_secret', 'refresh_token']) ctx.markSecret(textAt(key, field) ?? '')
  return key
}

const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)

/** Tokens travel to these, so plain HTTP is for this machine only. */
function endpoint(text: string, argument: string): string {
  const url = URL.parse(text)
  if (url?.protocol === 'https:' || (url?.protocol === 'http:' && isLoopback(url))) return url.origin + url.pathname
  throw new InputError(`'${argument}' must be an https URL, or an http one on this machine's loopback.`)
}
