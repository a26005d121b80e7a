import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { folderWith } from '../../support/command.js'
import { callModule } from '../../support/modules.js'
import { closedPort, listen } from '../../support/servers/web.js'

const cwd = folderWith({ log: 'starting\n' })
const waitFor = (args, options = {}) => callModule('wait_for', args, { cwd, ...options })
const port = await listen(net.createServer(socket => socket.write('SSH-2.0\n')))

t.test('ports', async t => {
  const closed = await closedPort()
  matches(t, await waitFor({ port }), { changed: false, state: 'started', port })
  matches(t, await waitFor({ port, search_regex: '^SSH-\\d' }), { state: 'started' })
  matches(t, await waitFor({ port: closed, state: 'stopped' }), { state: 'stopped' })
  matches(t, await waitFor({ port: closed, timeout: 0 }), { msg: `Timeout when waiting for 127.0.0.1:${closed}` })
  matches(t, await waitFor({ port, search_regex: 'FTP', timeout: 0 }), { failed: true, msg: /search string FTP/ })
  matches(t, await waitFor({ port, state: 'stopped', timeout: 0, msg: 'still up' }), { failed: true, msg: 'still up' })
})

t.test('drained', { skip: process.platform !== 'linux' }, async t => {
  const client = net.connect(port, '127.0.0.1')
  await once(client, 'data')
  const args = { port, state: 'drained', timeout: 0 }
  matches(t, await waitFor(args), { failed: true, msg: /to drain/ })
  matches(t, await waitFor({ ...args, exclude_hosts: ['127.0.0.1'] }), { state: 'drained' })
  client.destroy()
})

t.test('files', async t => {
  const waiting = waitFor({ path: 'log', search_regex: '^port (?P<port>\\d+)(!)?$' })
  setTimeout(() => fs.appendFileSync(`${cwd}/log`, 'port 80\n'), 100)
  matches(t, await waiting, { match_groups: ['80', null], match_groupdict: { port: '80' } })
  matches(t, await waitFor({ path: 'gone', state: 'absent' }), { state: 'absent' })
  matches(t, await waitFor({ path: 'gone', timeout: 0 }), { failed: true, msg: 'Timeout when waiting for file gone' })
})

t.test('refusals', async t => {
  matches(t, await waitFor({ port, path: 'log' }), { failed: true, msg: /can not both/ })
  matches(t, await waitFor({ path: 'log', state: 'stopped' }), {
    failed: true,
    msg: /only be used for checking a port/,
  })
  matches(t, await waitFor({ port: 70000 }), { failed: true, msg: /between 1 and 65535/ })
  matches(t, await waitFor({ path: 'gone' }, { check: true }), { skipped: true })
})
