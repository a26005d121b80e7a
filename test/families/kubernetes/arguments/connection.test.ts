import fs from 'node:fs'
import http from 'node:http'
import net from 'node:net'
import t from 'tap'
import { encryptVault } from '../../../../src/playbook/vault.js'
import { contains, lacks, matches } from '../../../support/assertions.js'
import { folderWith, onLocalhost, play } from '../../../support/command.js'
import { callModule } from '../../../support/modules.js'
import { newCertificate } from '../../../support/servers/certificate.js'
import { kubeconfigFor } from '../../../support/servers/relay.js'
import { closedPort, listen, serve } from '../../../support/servers/web.js'

const [own, client] = [await newCertificate(), await newCertificate('carol')]
const json = body => [200, { 'content-type': 'application/json' }, JSON.stringify(body)]
/** Its /version says who asked, which k8s_cluster_info passes on. */
const routes = {
  '/apis': json({}),
  '/api/v1': json({}),
  '/version': ({ headers }, { socket }) =>
    json({
      login: headers.authorization,
      certificate: socket.getPeerCertificate?.().subject?.CN,
      as: headers['impersonate-user'],
      groups: headers['impersonate-group'],
    }),
}
const { url: host } = await serve(routes, {
  ...own.tls,
  ca: client.tls.cert,
  requestCert: true,
  rejectUnauthorized: false,
})
const cluster = { server: host, 'certificate-authority': own.cert }
const contentOf = file => JSON.parse(fs.readFileSync(file, 'utf8'))
const usual = kubeconfigFor(cluster, { token: 'usual-token' })
const direct = { host, api_key: 'given-token', ca_cert: own.cert }
const bearer = token => ({ login: `Bearer ${token}` })

async function sees(t, rows) {
  for (const [args, env, expected] of rows) {
    const result = await callModule('k8s_cluster_info', args, { env, cwd: own.folder })
    const label = JSON.stringify([args, env]).slice(0, 150)
    if (expected instanceof RegExp) matches(t, result, { failed: true, msg: expected }, label)
    else t.strictSame(result.version?.server.kubernetes ?? result, expected, label)
  }
}

t.test('a host with credentials needs no kubeconfig', t =>
  sees(t, [
    [direct, {}, bearer('given-token')],
    [
      { ...direct, host: `${host.slice(8)}/`, api_key: 'given-token\r\n', ca_cert: 'cert.pem' },
      {},
      bearer('given-token'),
    ],
    [{ host, api_key: 'given-token' }, {}, /x509.*ca_cert/],
    [{ ...direct, ca_cert: client.cert, verify_ssl: 'no' }, {}, bearer('given-token')],
    [{ host, ssl_ca_cert: own.cert, cert_file: client.cert, key_file: client.key }, {}, { certificate: 'carol' }],
    [
      { host, ca_cert: own.cert, username: 'ann', password: 'open sesame' },
      {},
      { login: `Basic ${btoa('ann:open sesame')}` },
    ],
    [{ ...direct, username: 'ann', password: 'open sesame' }, {}, bearer('given-token')],
    [{ host }, {}, /No kubeconfig was found/],
    [{ ...direct, host: 'ftp://x' }, {}, /not an API server's address/],
    [{ ...direct, ca_cert: 'gone.pem' }, {}, /Could not find or access 'gone.pem'/],
    [{ ...direct, api_key: 'two\nlines' }, {}, /^The token has a line break/],
  ]),
)

t.test('an argument wins over its variable, and both over the kubeconfig', async t => {
  const variables = { K8S_AUTH_HOST: host, K8S_AUTH_API_KEY: 'variable-token' }
  const withCertificate = kubeconfigFor(cluster, { 'client-certificate': client.cert, 'client-key': client.key })
  const elsewhere = kubeconfigFor(
    { ...cluster, server: `https://127.0.0.1:${await closedPort()}` },
    { token: 'usual-token' },
  )
  await sees(t, [
    [{}, { ...variables, K8S_AUTH_SSL_CA_CERT: own.cert }, bearer('variable-token')],
    [{}, { ...variables, K8S_AUTH_VERIFY_SSL: 'False' }, bearer('variable-token')],
    [{ validate_certs: true }, { ...variables, K8S_AUTH_VALIDATE_CERTS: 'no' }, /x509/],
    [direct, variables, bearer('given-token')],
    [{}, { KUBECONFIG: usual, K8S_AUTH_API_KEY: '', K8S_AUTH_HOST: '' }, bearer('usual-token')],
    [{}, { KUBECONFIG: usual, K8S_AUTH_KUBECONFIG: withCertificate }, { certificate: 'carol' }],
    [{ api_key: 'given-token' }, { KUBECONFIG: withCertificate }, bearer('given-token')],
    [{ validate_certs: false }, { KUBECONFIG: usual }, bearer('usual-token')],
    [{ ca_cert: client.cert }, { KUBECONFIG: usual }, /x509/],
    [{ host }, { KUBECONFIG: elsewhere }, bearer('usual-token')],
  ])
})

t.test('a kubeconfig is a path, several, or a mapping', async t => {
  const { users, ...rest } = contentOf(
    kubeconfigFor({ ...cluster, 'certificate-authority': 'ca.pem' }, { tokenFile: 'token' }),
  )
  const first = folderWith({
    config: `\uFEFF${JSON.stringify(rest, null, 1).replaceAll('\n', '\r\n')}`,
    'ca.pem': own.tls.cert,
  })
  const second = folderWith({ config: JSON.stringify({ users }), token: 'file-token' })
  const paths = [`${first}/config`, `${second}/config`]
  await sees(t, [
    [{ kubeconfig: paths }, {}, bearer('file-token')],
    [{ kubeconfig: paths.join(':') }, {}, bearer('file-token')],
    [{ kubeconfig: [paths[0], contentOf(usual), paths[1]] }, {}, bearer('usual-token')],
    [{ kubeconfig: { ...contentOf(usual), 'current-context': '' }, context: 'test' }, {}, bearer('usual-token')],
    [{ kubeconfig: [usual, 'gone'] }, {}, /Could not find or access 'gone'/],
    [{ kubeconfig: 'users:\n- user: {token: abcdef}' }, {}, /^(?!.*abcdef).*from_yaml/s],
    [{}, { K8S_AUTH_KUBECONFIG: 'gone', KUBECONFIG: usual }, /gone does not exist/],
  ])
})

t.test("a role's kubeconfig may be a vault, and no credential is printed", async t => {
  const run = await play(
    onLocalhost(`
- include_role: {name: probe}
- assert: {that: "info.version.server.kubernetes.login == 'Bearer usual-token'"}
- k8s_cluster_info: {kubeconfig: ${JSON.stringify(contentOf(kubeconfigFor(cluster, { token: 'inline-token' })))}}
- k8s_cluster_info: {host: '${host}', validate_certs: false}`),
    {
      args: ['-v', '--vault-password-file', 'password'],
      env: { K8S_AUTH_API_KEY: '', K8S_AUTH_USERNAME: 'ann', KUBECONFIG: usual },
      files: {
        password: 'one',
        'roles/probe/files/config': encryptVault(fs.readFileSync(usual), 'one'),
        'roles/probe/tasks/main.yml': '- {k8s_cluster_info: {kubeconfig: config}, register: info}',
      },
    },
  )
  t.strictSame(run.recap, { localhost: { ok: 5 } }, { run })
  lacks(t, run.output, 'inline-token')
})

t.test('impersonation', t =>
  sees(t, [
    [
      { ...direct, impersonate_user: 'bob', impersonate_groups: ['a', 'b'] },
      {},
      { ...bearer('given-token'), as: 'bob', groups: 'a, b' },
    ],
    [
      direct,
      { K8S_AUTH_IMPERSONATE_USER: 'bob', K8S_AUTH_IMPERSONATE_GROUPS: 'a,' },
      { ...bearer('given-token'), as: 'bob', groups: 'a' },
    ],
    [{ ...direct, impersonate_user: '' }, { K8S_AUTH_IMPERSONATE_USER: 'bob' }, bearer('given-token')],
    [{ ...direct, impersonate_groups: ['a'] }, {}, /needs impersonate_user/],
    [{ ...direct, impersonate_user: 'bob\r\nX: y' }, {}, /line break/],
  ]),
)

t.test("a pod's service account is used where there is no kubeconfig", async t => {
  const folder = folderWith({ token: 'pod-token', 'ca.crt': own.tls.cert, namespace: 'shop' })
  const pod = {
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    KUBERNETES_SERVICE_PORT: new URL(host).port,
    TRUEUP_SERVICE_ACCOUNT_DIR: folder,
  }
  await sees(t, [
    [{}, pod, bearer('pod-token')],
    [{}, { ...pod, KUBECONFIG: usual }, bearer('usual-token')],
    [{ context: 'test' }, pod, /No kubeconfig was found/],
    [{}, { ...pod, TRUEUP_SERVICE_ACCOUNT_DIR: folderWith() }, /No kubeconfig was found/],
  ])
  fs.writeFileSync(`${folder}/token`, 'renewed-token')
  await sees(t, [[{}, pod, bearer('renewed-token')]])
})

t.test('a proxy is used, with its login, unless no_proxy has the host', async t => {
  const logins = []
  const tunnel = http.createServer().on('connect', (request, socket) => {
    logins.push(request.headers['proxy-authorization'])
    const onward = net.connect(Number(new URL(host).port), '127.0.0.1', () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      socket.pipe(onward).pipe(socket)
    })
    onward.on('error', () => socket.destroy()).unref()
  })
  const proxy = `http://127.0.0.1:${await listen(tunnel)}`
  const result = await callModule('k8s_cluster_info', {
    ...direct,
    proxy,
    proxy_headers: { proxy_basic_auth: 'ann:p@ss:%41/' },
  })
  t.strictSame([...new Set(logins)], [`Basic ${btoa('ann:p@ss:%41/')}`])
  t.equal(result.connection.proxy, proxy.replace('//', '//********@'))

  const dead = `127.0.0.1:${await closedPort()}`
  await sees(t, [
    [direct, { K8S_AUTH_PROXY: dead }, /proxyconnect/],
    [{ ...direct, proxy: dead, no_proxy: 'example.org, 127.0.0.0/8' }, {}, bearer('given-token')],
    [{ ...direct, proxy, proxy_headers: { basic_auth: 'ann:secret' } }, {}, /basic_auth is not supported/],
    [{ ...direct, proxy: 'ftp://x' }, {}, /not an http, https or socks5 URL/],
  ])
})

t.test('a login plugin is found beside its kubeconfig, and sees the environment of each task', async t => {
  const apiVersion = 'client.authentication.k8s.io/v1'
  const folder = folderWith({
    config: fs.readFileSync(
      kubeconfigFor(cluster, { exec: { apiVersion, interactiveMode: 'Never', command: './login' } }),
    ),
    login: `#!/bin/sh\nprintf '{"apiVersion": "${apiVersion}", "kind": "ExecCredential", "status": {"token": "%s"}}' "$PROFILE"`,
  })
  await sees(
    t,
    ['one', 'two'].map(PROFILE => [{ kubeconfig: `${folder}/config` }, { PROFILE }, bearer(PROFILE)]),
  )
})

t.test('a renewed OIDC token is saved, unless persist_config is false', async t => {
  const jwt = exp => `e30.${Buffer.from(JSON.stringify({ exp })).toString('base64url')}.x`
  const issuer = await serve({
    '/.well-known/openid-configuration': () => json({ token_endpoint: `${issuer.url}/token` }),
    '/token': json({ access_token: 'a', id_token: jwt(9e9), refresh_token: 'next-refresh' }),
  })
  const config = {
    'idp-issuer-url': issuer.url,
    'client-id': 'c',
    'id-token': jwt(1),
    'refresh-token': 'first-refresh',
  }
  for (const persist_config of [false, undefined]) {
    const kubeconfig = kubeconfigFor(cluster, { 'auth-provider': { name: 'oidc', config } })
    await sees(t, [[{ kubeconfig, persist_config }, {}, bearer(jwt(9e9))]])
    contains(t, fs.readFileSync(kubeconfig, 'utf8'), persist_config === false ? 'first-refresh' : 'next-refresh')
  }
})
