import { createHash, randomBytes } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { unescape } from 'node:querystring'
import { readTextFile } from '../files/text-file.js'
import type { Login } from './url-login.js'

const DIGESTS = new Map([
  ['MD5', 'md5'],
  ['SHA', 'sha1'],
  ['SHA-256', 'sha256'],
])

export const credentialsIn = ({ username, password }: URL): Login | undefined =>
  username || password ? { username: unescape(username), password: unescape(password) } : undefined

export const basicAuthorization = ({ username, password }: Login): string =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`

/** The Authorization header that answers a WWW-Authenticate header, if it offers Digest or Basic. */
export function answerChallenge(challenge: string, credentials: Login, method: string, url: URL): string | undefined {
  const offer = /(?:^|,)\s*digest\s+(.*)/i.exec(challenge)?.[1]
  const digest = offer && digestAuthorization(offer, credentials, method, url.pathname + url.search)
  return digest || (/(^|,)\s*basic\b/i.test(challenge) ? basicAuthorization(credentials) : undefined)
}

/** RFC 7616. */
function digestAuthorization(
  offer: string,
  { username, password }: Login,
  method: string,
  uri: string,
): string | undefined {
  const field = (name: string): string | undefined => {
    const [, quoted, bare] = new RegExp(`\\b${name}=(?:"([^"]*)"|([^\\s,]*))`, 'i').exec(offer) ?? []
    return quoted ?? bare
  }
  const [realm, nonce, opaque, qop, algorithm = 'MD5'] = ['realm', 'nonce', 'opaque', 'qop', 'algorithm'].map(field)
  const digest = DIGESTS.get(algorithm.toUpperCase())
  if (!digest) return undefined
  const hash = (...parts: (string | undefined)[]): string => createHash(digest).update(parts.join(':')).digest('hex')
  const cnonce = qop && randomBytes(8).toString('hex')
  const session = qop ? ['00000001', cnonce, 'auth'] : []
  const response = hash(hash(username, realm, password), nonce, ...session, hash(method, uri))
  const fields = Object.entries({ username, realm, nonce, uri, response, opaque, cnonce })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
  return `Digest ${fields.join(', ')}, algorithm=${algorithm}${qop ? ', qop=auth, nc=00000001' : ''}`
}

export function netrcCredentials(host: string, env: NodeJS.ProcessEnv): Login | undefined {
  const file = env.NETRC ?? path.join(env.HOME ?? os.homedir(), '.netrc')
  if (!fs.existsSync(file)) return undefined
  const text = readTextFile(file).replace(/^\s*#.*/gm, '')
  const entries = new Map<string, Map<string, string>>()
  let entry = new Map<string, string>()
  for (const [, key, quoted, bare] of text.matchAll(/\bdefault\b|(\S+)\s+(?:"((?:[^"\\]|\\.)*)"|(\S+))/g)) {
    const value = (quoted ?? bare ?? '').replace(/\\(.)/g, '$1')
    if (key && key !== 'machine') entry.set(key, value)
    else entries.set(value, (entry = new Map()))
  }
  const found = entries.get(host) ?? entries.get('')
  const [username, password] = [found?.get('login') ?? found?.get('user'), found?.get('password')]
  return username && password ? { username, password } : undefined
}
