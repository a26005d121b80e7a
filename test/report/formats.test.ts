import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { withProgress } from '../../src/report/progress.js'
import { contains, lacks, matches } from '../support/assertions.js'
import { onLocalhost, play } from '../support/command.js'

const TASKS = onLocalhost(`
- {name: "Make <a> & b", copy: {content: "x\\n", dest: made}}
- {debug: {msg: "{{ item }}"}, loop: [12345678901234567890]}
- {debug: {msg: canary}, no_log: true}
- {debug: {}, when: false}
- {fail: {msg: "bell \\a"}, retries: 1, delay: 0, when: not ansible_check_mode}`)

t.test('--output json prints one event a line', async t => {
  const { stdout } = await play(TASKS, { args: ['--output', 'json', '--diff'] })
  const events = stdout.split('\n').map(line => JSON.parse(line))
  t.equal(
    events.map(({ event }) => event).join(' '),
    'play task result task item result task result task result task retry result recap',
  )
  matches(t, events[2], {
    task: 'Make <a> & b',
    action: 'copy',
    host: 'localhost',
    status: 'changed',
    result: { diff: [{ before: '', after: 'x\n' }] },
  })
  matches(t, events.at(-1), { hosts: { localhost: { ok: 3, changed: 1, failed: 1, skipped: 1 } } })
  contains(t, stdout, '"msg":12345678901234567890')
  lacks(t, stdout, 'canary')
  matches(t, JSON.parse((await play('- hosts:', { args: ['--output', 'json'] })).stdout), {
    event: 'error',
    message: /no 'hosts'/,
  })
})

t.test('--junit writes a report, for a run that could not start too', async t => {
  const reportOf = async playbook => {
    const { cwd } = await play(playbook, { args: ['--junit', 'out/report.xml'] })
    return fs.readFileSync(path.join(cwd, 'out/report.xml'), 'utf8')
  }
  const report = await reportOf(TASKS)
  contains(t, report, '<testsuites tests="5" failures="1" errors="0" skipped="1"')
  contains(t, report, 'name="Make &lt;a&gt; &amp; b"')
  contains(t, report, '<failure message="bell \\x07">')
  contains(t, await reportOf('- hosts:'), 'errors="1"')
})

t.test('--detailed-exitcode tells a change from none, and from a failure', async t => {
  const statusOf = async (args, files) => (await play(TASKS, { args: ['--detailed-exitcode', ...args], files })).status
  t.strictSame(await Promise.all([statusOf(['-C']), statusOf(['-C'], { made: 'x\n' }), statusOf([])]), [10, 0, 2])
})

t.test('ansible.cfg can hide results, and log them', async t => {
  const config = '\ufeff[defaults]\r\nDisplay_Skipped_Hosts = no ; quiet\r\nlog_path: logs/run.log\r\n'
  const run = await play(onLocalhost('- {name: Hidden, debug: {}, when: false}\n- debug:'), {
    files: { 'ansible.cfg': config },
    env: { ANSIBLE_FORCE_COLOR: '1' },
  })
  lacks(t, run.stdout, /Hidden|skipping/)
  contains(t, run.stdout, '\x1b[32mok: [localhost]')
  matches(t, fs.readFileSync(path.join(run.cwd, 'logs/run.log'), 'utf8'), /\| TASK \[debug\].*\nok: \[localhost\]/)
})

t.test('progress is rewritten in place on a terminal, and does not flood a log', async t => {
  const writtenTo = stream => {
    const written = []
    const listen = withProgress(event => written.push(`<${event.event}>`), {
      ...stream,
      write: text => written.push(text),
    })
    listen({ event: 'progress', host: 'a', message: '1 of 3\nready' })
    listen({ event: 'item', position: 1, count: 2 })
    listen({ event: 'result' })
    return written.join('')
  }
  t.equal(writtenTo({ isTTY: true }), '<progress>[a] 1 of 3 ready\r\x1b[K<item>item 2 of 2\r\x1b[K<result>')
  t.equal(writtenTo({}), '<progress><item><result>')
})
