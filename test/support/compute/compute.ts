import { generateKeyPairSync, randomUUID, verify } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { text } from 'node:stream/consumers'
import { ComputeApi } from './api.js'
import { Refusal } from './schema.js'

const PROJECT = 'demo-project'
const EMAIL = `tester@${PROJECT}.iam.gserviceaccount.com`
const GOOGLE_TOKEN_URL = 'https://oauth2.googleapis.com/token'
const SCOPES = ['compute', 'cloud-platform'].map(name => `https://www.googleapis.com/auth/${name}`)

export const newKeyPair = () =>
  generateKeyPairSync('rsa', {
    modulusLength: 2048,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
  })
const { publicKey, privateKey } = newKeyPair()

/** What is wrong with a request for a token, if anything. */
function faultIn(form, audiences) {
  if (form.get('grant_type') !== 'urn:ietf:params:oauth:grant-type:jwt-bearer') return 'Invalid grant type.'
  const [header, payload, signature = ''] = form.get('assertion').split('.')
  if (!verify('RSA-SHA256', Buffer.from(`${header}.${payload}`), publicKey, Buffer.from(signature, 'base64url')))
    return 'Invalid JWT Signature.'
  const { iss, aud, scope, iat, exp } = JSON.parse(Buffer.from(payload, 'base64url').toString())
  if (iss !== EMAIL || !audiences.includes(aud)) return 'Invalid issuer or audience.'
  if (exp < Date.now() / 1000 || exp - iat > 3600) return 'Invalid lifetime.'
  return scope.split(' ').some(each => SCOPES.includes(each)) ? undefined : 'Invalid scope.'
}

/**
 * A stand-in for Compute Engine and its token endpoint, on loopback. Paths are relative to the project.
 *
 * `fail` takes `method` and `path` to match, `skip` and `times`, and what to do: `status` (with `reason`, `message`),
 * `operationError`, `polls` (how long the Operation runs), `dropAnswer`, or `before` (a function to run first).
 */
export async function startCompute(t) {
  const api = new ComputeApi()
  const [requests, faults, tokens] = [[], [], new Set()]

  function faultFor({ method, path }) {
    const fault = faults.find(each => each.times > 0 && (each.method ?? method) === method && each.path.test(path))
    if (!fault || fault.skip-- > 0) return {}
    fault.times--
    return fault
  }

  function answer(request, entry, url, content, fault) {
    fault.before?.()
    if (fault.status) throw new Refusal(fault.status, fault.reason ?? 'backendError', fault.message ?? 'Injected fault')
    if (entry.path === '/token') {
      const wrong = faultIn(new URLSearchParams(content), [GOOGLE_TOKEN_URL, tokenUrl])
      if (wrong) return [400, { error: 'invalid_grant', error_description: wrong }]
      return [200, { access_token: issueToken(), token_type: 'Bearer', expires_in: 3600 }]
    }
    if (!tokens.has(request.headers.authorization?.replace(/^Bearer /, '')))
      throw new Refusal(401, 'authError', 'Request had invalid authentication credentials.')
    entry.body = content ? JSON.parse(content) : undefined
    return [200, api.answer({ ...entry, path: url.pathname.replace('/compute/v1/', '') }, fault)]
  }

  async function serve(request, response) {
    const url = new URL(request.url, root)
    const path = url.pathname.replace(/^\/compute\/v1\/projects\/[^/]+\//, '')
    const entry = { method: request.method, path, query: Object.fromEntries(url.searchParams) }
    const content = await text(request)
    const fault = faultFor(entry)
    let body
    try {
      ;[entry.status, body] = answer(request, entry, url, content, fault)
    } catch ({ status = 400, reason = 'standInFault', message }) {
      entry.status = status
      body = { error: { code: status, message, errors: [{ domain: 'global', reason, message }] } }
    }
    requests.push(entry)
    if (fault.dropAnswer) request.socket.destroy()
    else response.writeHead(entry.status, { 'content-type': 'application/json' }).end(JSON.stringify(body))
  }

  function issueToken() {
    const token = `ya29.${randomUUID()}`
    tokens.add(token)
    return token
  }

  const server = http.createServer((request, response) => void serve(request, response)).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const root = `http://127.0.0.1:${server.address().port}`
  const tokenUrl = `${root}/token`
  const close = () => server.close().closeAllConnections()
  t?.teardown(close)

  const key = {
    type: 'service_account',
    project_id: PROJECT,
    private_key_id: 'key-1',
    private_key: privateKey,
    client_email: EMAIL,
    client_id: '1',
    token_uri: tokenUrl,
  }
  const inProject = path => `projects/${PROJECT}/${path}`
  return {
    project: PROJECT,
    key,
    env: { TRUEUP_GCP_API_ROOT: root, TRUEUP_GCP_TOKEN_URL: tokenUrl, METADATA_SERVER_DETECTION: 'none' },
    login: {
      project: PROJECT,
      auth_kind: 'serviceaccount',
      service_account_contents: JSON.stringify(key),
      api_root: root,
      token_url: tokenUrl,
    },
    requests,
    close,
    issueToken,
    revokeTokens: () => tokens.clear(),
    fail: fault => void faults.push({ path: /^[^/]/, times: 1, skip: 0, ...fault }),
    get: path => api.store.resources.get(inProject(path)),
    list: path => api.store.under(inProject(`${path}/`)),
    seed(path, body) {
      const [, scope, collection] = /^(.*)\/(\w+)$/.exec(path)
      return api.prepare('insert', { project: PROJECT, scope, collection }, structuredClone(body), {})()
    },
    writes: () =>
      requests
        .filter(({ method, path }) => method !== 'GET' && !path.startsWith('/'))
        .map(({ method, path }) => `${method} ${path}`),
  }
}
