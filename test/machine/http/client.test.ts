import { createHash } from 'node:crypto'
import net from 'node:net'
import zlib from 'node:zlib'
import t from 'tap'
import { fetchText } from '../../../src/machine/http/client.js'
import { proxyFor } from '../../../src/machine/http/connection.js'
import { contains, matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { newCertificate } from '../../support/servers/certificate.js'
import { direct, listen, serve } from '../../support/servers/web.js'

const cwd = folderWith({ netrc: '# mine\nmachine 127.0.0.1\n  login ann password "p w"\n', 'a b.txt': '\ufefflocal' })
const { cert, key, tls: identity } = await newCertificate()

const echo = ({ headers }) => [200, {}, JSON.stringify(headers)]
const demand = challenge => request =>
  request.headers.authorization ? echo(request) : [401, { 'WWW-Authenticate': challenge }]
const other = await serve({ '/echo': echo, '/basic': demand('Basic realm="x"') })
const site = await serve({
  '/echo': echo,
  '/here': [302, { Location: '/echo', 'Set-Cookie': 'session=1; Path=/' }],
  '/away': [302, { Location: `${other.url}/echo`, 'Set-Cookie': 'session=1' }],
  '/away-basic': [302, { Location: `${other.url}/basic` }],
  '/to-file': [302, { Location: `file://${cwd}/netrc` }],
  '/loop': [302, { Location: '/loop' }],
  '/basic': demand('Basic realm="x"'),
  '/digest': demand('Digest realm="r", nonce="n", qop="auth"'),
  '/gzip': [200, { 'Content-Encoding': 'gzip' }, zlib.gzipSync('packed')],
  '/latin': [200, { 'Content-Type': 'text/plain; charset=iso-8859-1' }, Buffer.from([0xe9])],
  '/silent': () => {},
  '/stalls': (_, response) => response.write('a'),
})
const get = (url, options = {}) => fetchText(url, { env: direct, ...options })
const headersAt = async (url, options = {}) => JSON.parse(await get(url, options))

t.test('text', async t => {
  t.equal(await get(`${site.url}/gzip`), 'packed')
  t.equal(await get(`${site.url}/latin`), 'é')
  t.equal(await get(`file://${cwd}/a b.txt`), 'local')
  await t.rejects(get(site.url.replace('//', '//ann:hunter2@')), /ann:\*{8}@.*HTTP Error 404: Not Found/)
  await t.rejects(get('127.0.0.1/x'), /is not an http, https or file URL/)
})

t.test('credentials stay with their origin', async t => {
  const login = { username: 'ann', password: 'pw' }
  const options = { ...login, forceBasicAuth: true, headers: { 'PRIVATE-TOKEN': 't', Accept: 'a/b' } }
  matches(t, await headersAt(`${site.url}/here`, options), {
    authorization: 'Basic YW5uOnB3',
    'private-token': 't',
    cookie: 'session=1',
  })
  t.strictSame(Object.keys(await headersAt(`${site.url}/away`, options)).sort(), [
    'accept',
    'accept-encoding',
    'connection',
    'host',
    'user-agent',
  ])
  t.notOk((await headersAt(`${site.url}/here`, { ...options, unredirectedHeaders: ['accept'] })).accept)
  await t.rejects(get(`${site.url}/away-basic`, login), /401/)
  await t.rejects(get(`${site.url}/to-file`), /302/)
  await t.rejects(get(`${site.url}/loop`), /302/)
})

t.test('logins', async t => {
  t.notOk((await headersAt(`${site.url}/echo`, { username: 'ann' })).authorization, 'not until asked')
  matches(t, await headersAt(`${site.url.replace('//', '//ann:p%40w@')}/basic`), {
    authorization: `Basic ${btoa('ann:p@w')}`,
  })
  const env = { ...direct, NETRC: `${cwd}/netrc` }
  matches(t, await headersAt(`${site.url}/echo`, { env }), { authorization: `Basic ${btoa('ann:p w')}` })
  matches(t, await headersAt(`${site.url}/echo`, { env, headers: { authorization: 'Bearer x' } }), {
    authorization: 'Bearer x',
  })

  const { authorization } = await headersAt(`${site.url}/digest`, { username: 'ann', password: 'pw' })
  const md5 = text => createHash('md5').update(text).digest('hex')
  const cnonce = /cnonce="(\w+)"/.exec(authorization)?.[1]
  contains(t, authorization, `response="${md5(`${md5('ann:r:pw')}:n:00000001:${cnonce}:auth:${md5('GET:/digest')}`)}"`)
})

t.test('timeouts and aborts', async t => {
  await t.rejects(get(`${site.url}/silent`, { timeout: 0.05 }), /timed out/i)
  await t.rejects(get(`${site.url}/stalls`, { timeout: 0.05 }), /timed out/i)
  await t.rejects(get(`${site.url}/silent`, { signal: AbortSignal.timeout(20) }), { name: 'TimeoutError' })
})

t.test('TLS', async t => {
  const secure = await serve({ '/': [200, {}, 'ok'] }, identity)
  await t.rejects(get(secure.url), /self.signed certificate.*ca_path/i)
  t.equal(await get(secure.url, { validateCerts: false }), 'ok')
  t.equal(await get(secure.url, { caPath: cert }), 'ok')
  t.equal(await get(secure.url, { env: { ...direct, SSL_CERT_FILE: cert } }), 'ok')
  const mutual = await serve({ '/': [200, {}, 'ok'] }, { ...identity, ca: identity.cert, requestCert: true })
  await t.rejects(get(mutual.url, { caPath: cert }), /Request failed/)
  t.equal(await get(mutual.url, { caPath: cert, clientCert: cert, clientKey: key }), 'ok')
})

t.test('proxies', async t => {
  const secure = await serve({ '/': [200, {}, 'tunnelled'] }, identity)
  const proxy = await serve({ '/echo': [200, {}, 'proxied'] })
  const tunnels: string[] = []
  proxy.server.on('connect', (request, socket) => {
    tunnels.push(String(request.url))
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    socket.pipe(net.connect(Number(new URL(secure.url).port), '127.0.0.1').on('error', () => {})).pipe(socket)
  })
  const env = { NETRC: direct.NETRC, http_proxy: proxy.url.replace('//', '//u:p@'), HTTPS_PROXY: proxy.url }
  t.equal(await get(`${site.url}/echo`, { env }), 'proxied')
  matches(t, proxy.requests, [{ url: `${site.url}/echo`, headers: { 'proxy-authorization': 'Basic dTpw' } }])
  t.not(await get(`${site.url}/echo`, { env, useProxy: false }), 'proxied')
  t.equal(await get(secure.url, { env, caPath: cert }), 'tunnelled')
  t.strictSame(tunnels, [new URL(secure.url).host])
  await t.rejects(get(secure.url, { env }), /certificate/)

  const mute = `127.0.0.1:${await listen(net.createServer())}`
  await t.rejects(get(secure.url, { env: { ...env, HTTPS_PROXY: mute }, timeout: 0.05 }), /timed out/)

  const isProxied = no_proxy => Boolean(proxyFor(new URL('http://api.shop.test:81'), { ...env, no_proxy }))
  t.strictSame(['x, .shop.test', 'API.shop.test:81', '*', 'hop.test', 'shop.test:82', ''].map(isProxied), [
    false,
    false,
    false,
    true,
    true,
    true,
  ])
})
