import path from 'node:path'
import isEmpty from 'lodash/isEmpty.js'
import type { Tokens } from '../../../gcp/credentials.js'
import { checkArguments } from '../../../module/check-arguments.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'
import { fromJson, isObject, type Json, type JsonObject } from '../../../values/json.js'
import type { Dict } from '../../../values/value.js'
import { LOGIN_ARGUMENTS, connectionOf } from '../../gcp/login.js'
import { structureOf } from '../state/secret-references.js'
import type { DriverContext } from './driver.js'

const CLUSTER_SCOPE = 'https://www.googleapis.com/auth/cloud-platform'
const LOGIN_MS = 60_000

/** A service account's key, given as a mapping, as JSON text, or as the name of a file. */
export function serviceAccountKeyOf(auth: Json | undefined, { ctx, folder }: DriverContext): JsonObject | undefined {
  if (auth === undefined) return undefined
  const isFile = typeof auth === 'string' && /^[^\n{]+\.json$/i.test(auth)
  const key = structureOf(isFile ? ctx.files.readSourceText(path.resolve(folder, auth)) : auth)
  if (isObject(key) && !isEmpty(key)) return key
  throw new InputError("Its credentials must be a service account's key: a mapping, its JSON, or a .json file.")
}

/** With no `auth`, the modules fall back on their GCP_ variables. */
export const loginArgumentsOf = ({ auth }: JsonObject, context: DriverContext): JsonObject =>
  auth === undefined
    ? {}
    : { auth_kind: 'serviceaccount', service_account_contents: serviceAccountKeyOf(auth, context) }

const tokensOfTask = new WeakMap<ModuleContext, Tokens>()

/** A bearer token for a GKE cluster. */
export async function tokenFor(auth: Json, context: DriverContext): Promise<string> {
  const { ctx } = context
  const given = fromJson({ ...loginArgumentsOf({ auth }, context), scopes: [CLUSTER_SCOPE] }) as Dict
  const args = checkArguments({ name: 'blueprint', arguments: LOGIN_ARGUMENTS }, given, ctx)
  const { credentials, proxyFor, tokenUrl } = connectionOf(args, ctx)
  const { Tokens } = await import('../../../gcp/credentials.js')
  const tokens = tokensOfTask.get(ctx) ?? new Tokens()
  tokensOfTask.set(ctx, tokens)
  const signal = AbortSignal.any([ctx.signal, AbortSignal.timeout(LOGIN_MS)])
  const { authorization = '' } = await tokens.headersFor(credentials, { signal, proxyFor, tokenUrl })
  const token = authorization.replace(/^Bearer /, '')
  ctx.markSecret(token)
  return token
}
