import { createPrivateKey } from 'node:crypto'
import { Compute, GoogleAuth, JWT, type AuthClient } from 'google-auth-library'
import { InputError, messageOf } from '../values/input-error.js'
import { GoogleError } from './errors.js'
import { Transport, type Route } from './transport.js'

export type Credentials =
  | { kind: 'accesstoken'; token: string }
  | { kind: 'serviceaccount'; email: string; privateKey: string; scopes: string[] }
  | { kind: 'machineaccount'; email: string | undefined }
  | { kind: 'application'; file: string | undefined; scopes: string[] }

type Headers = Record<string, string>

/** The tokens of one run. Each serves until Google refuses it. */
export class Tokens {
  private readonly known = new Map<string, Promise<Headers>>()

  headersFor(credentials: Credentials, route: Route): Promise<Headers> {
    const key = keyOf(credentials, route)
    const headers =
      this.known.get(key) ??
      logIn(credentials, route).catch((error: unknown) => {
        this.known.delete(key)
        throw loginError(error)
      })
    this.known.set(key, headers)
    return headers
  }

  forget(credentials: Credentials, route: Route): void {
    this.known.delete(keyOf(credentials, route))
  }
}

const keyOf = (credentials: Credentials, { tokenUrl }: Route): string => JSON.stringify([credentials, tokenUrl])

async function logIn(credentials: Credentials, route: Route): Promise<Headers> {
  if (credentials.kind === 'accesstoken') return { authorization: `Bearer ${credentials.token}` }
  const client = await clientFor(credentials, new Transport(route))
  return Object.fromEntries(await client.getRequestHeaders())
}

async function clientFor(
  credentials: Exclude<Credentials, { kind: 'accesstoken' }>,
  transporter: Transport,
): Promise<AuthClient> {
  if (credentials.kind === 'machineaccount') return new Compute({ serviceAccountEmail: credentials.email })
  const { scopes } = credentials
  if (credentials.kind === 'application')
    return new GoogleAuth({ keyFile: credentials.file, scopes, clientOptions: { transporter } }).getClient()
  try {
    createPrivateKey(credentials.privateKey)
  } catch {
    throw new InputError("The service account's private_key is not a PEM key. Check that its line breaks survived.")
  }
  return new JWT({ email: credentials.email, key: credentials.privateKey, scopes, transporter })
}

/** It has no status, so that a token endpoint's 404 is never taken for a missing resource. */
const loginError = (error: unknown): GoogleError =>
  new GoogleError(`Cannot log in to Google: ${messageOf(error)}`, 0, error instanceof GoogleError && error.isTransient)
