import fc from 'fast-check'
import t from 'tap'
import { snakeCase } from '../../src/operator/snake-case.js'

t.test('keys are renamed as ansible-operator was seen to', async t => {
  const seen = {
    serviceAccountName: 'service_account_name',
    Size: '_size',
    JSONData: '_json_data',
    storageGB: 'storage_gb',
    aB: 'ab',
    aBc: 'a_bc',
    maxCPUs: 'max_cp_us',
    egressIPs: 'egress_ips',
    baseURLs: 'base_urls',
    HTTPProxy: 'http_proxy',
    useHTTPS: 'use_http_s',
    IpFamily: 'ip_family',
    podIPv6: 'pod_ip_v6',
    ZIPCode: '_z_ip_code',
    s3Bucket: 's3_bucket',
    k8sVersion: 'k8s_version',
    x1y2: 'x_1_y2',
    pg1_repo: 'pg1_repo',
    LOG_LEVEL: '_log_level',
    HTTP_PROXY: 'http__proxy',
    'my-label': 'my_label',
    'app.kubernetes.io/name': 'app.kubernetes.io/name',
  }
  t.strictSame(Object.fromEntries(Object.keys(seen).map(key => [key, snakeCase(key)])), seen)
  t.equal(snakeCase(''), '')
})

t.test('camel case comes apart at its words, and no key loses a character', async t => {
  const words = fc.array(fc.stringMatching(/^[a-z]{2,6}$/), { minLength: 1, maxLength: 5 })
  const comesApart = fc.property(words, ([first, ...rest]) => {
    const snake = [first, ...rest].join('_')
    const camel = first + rest.map(word => word[0].toUpperCase() + word.slice(1)).join('')
    return snakeCase(camel) === snake && snakeCase(snake) === snake
  })
  const piece = fc.constantFrom(...'a b s Z Q 1 _ - . / é 😀 IP URL HTTP'.split(' '), ' ')
  const bare = text => text.replace(/[ _-]/g, '')
  const keepsAll = fc.property(
    fc.array(piece).map(pieces => pieces.join('')),
    key => bare(snakeCase(key)) === bare(key).toLowerCase(),
  )
  for (const property of [comesApart, keepsAll]) t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 500 }))
})
