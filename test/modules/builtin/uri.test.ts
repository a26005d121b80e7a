import fs from 'node:fs'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { callModule } from '../../support/modules.js'
import { closedPort, direct, serve } from '../../support/servers/web.js'

const cwd = folderWith({ 'up.txt': 'upload' })
const { url, requests } = await serve({
  '/': [
    200,
    { 'Content-Type': 'application/vnd.a+json', 'X-Id': '7', Failed: 'yes', 'Set-Cookie': ['a=1', 'b=2; Path=/'] },
    '{"n": 1}',
  ],
  '/page': [200, {}, 'text'],
  '/302': [302, { Location: '/' }],
  '/307': [307, { Location: '/' }],
})
const uri = (args, options = {}) => callModule('uri', { url, ...args }, { cwd, env: direct, ...options })
const sent = async args => (await uri({ method: 'post', ...args }), requests.at(-1))

t.test('results', async t => {
  const result = await uri({})
  matches(t, result, {
    changed: false,
    status: 200,
    url,
    redirected: false,
    json: { n: 1 },
    x_id: '7',
    cookies_string: 'a=1; b=2',
  })
  t.notOk(Object(result).failed, 'a header cannot fail the task')
  matches(t, await uri({ url: `${url}/nope`, return_content: true }), {
    failed: true,
    content: 'nothing here',
    msg: 'Status code was 404 and not [200]: HTTP Error 404: Not Found',
  })
  t.notOk(Object(await uri({ url: `${url}/nope`, status_code: '200,404' })).failed)
  const down = `http://127.0.0.1:${await closedPort()}`
  matches(t, await uri({ url: down }), { failed: true, status: -1, msg: /Connection refused/ })
  t.notOk(Object(await uri({ url: down, status_code: [-1] })).failed)
})

t.test('bodies', async t => {
  matches(t, await sent({ body: { a: ['é', null] }, body_format: 'json' }), {
    method: 'POST',
    body: '{"a": ["\\u00e9", null]}',
    headers: { 'content-type': 'application/json' },
  })
  matches(t, await sent({ body: '[]', body_format: 'json', headers: { 'content-type': 'a/b' } }), {
    body: '[]',
    headers: { 'content-type': 'a/b' },
  })
  matches(t, await sent({ body: { a: [1, 2], b: 'x &', c: null }, body_format: 'form-urlencoded' }), {
    body: 'a=1&a=2&b=x+%26',
  })
  matches(t, await sent({ src: 'up.txt' }), { body: 'upload', headers: { 'content-length': '6' } })
  const request = await sent({ body: { note: 'hi', file: { filename: 'up.txt' } }, body_format: 'form-multipart' })
  const form = await new Response(request?.body, { headers: request?.headers }).formData()
  t.strictSame([form.get('note'), await (form.get('file') as File).text()], ['hi', 'upload'])
  const encoded = { file: { filename: 'up.txt', multipart_encoding: 'base64' } }
  matches(t, await sent({ body: encoded, body_format: 'form-multipart' }), {
    body: /Encoding: base64\r\n\r\ndXBsb2Fk\r\n/,
  })
  matches(t, await uri({ body: { a: 1 } }), { failed: true, msg: /Set body_format/ })
})

t.test('redirects', async t => {
  matches(t, await uri({ url: `${url}/302` }), { status: 200, redirected: true, url: `${url}/` })
  matches(t, await uri({ url: `${url}/302`, follow_redirects: false }), { status: 302, location: `${url}/` })
  matches(t, await uri({ url: `${url}/302`, method: 'POST' }), { status: 302 })
  matches(t, await sent({ url: `${url}/302`, body: 'x', follow_redirects: 'all' }), {
    method: 'GET',
    url: '/',
    body: '',
  })
  matches(t, await sent({ url: `${url}/307`, body: 'x', follow_redirects: 'all' }), {
    method: 'POST',
    url: '/',
    body: 'x',
  })
})

t.test('dest: check, run, run again', async t => {
  const args = { url: `${url}/page`, dest: '.', mode: '0600' }
  const count = requests.length
  matches(t, await uri(args, { check: true }), { skipped: true })
  matches(t, await uri({ ...args, creates: 'up.txt' }), { stdout: /^skipped/ })
  t.equal(requests.length, count)
  matches(t, await uri(args), { changed: true, mode: '0600' })
  t.equal(fs.readFileSync(`${cwd}/page`, 'utf8'), 'text')
  matches(t, await uri(args), { changed: false, status: 200 })
})
