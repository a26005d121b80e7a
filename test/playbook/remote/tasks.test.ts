import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { skip as skipSsh, startSshd } from '../../remote/sshd.js'
import { skip as skipAnsible } from '../../support/ansible.js'
import { matches } from '../../support/assertions.js'
import { eventually, trueup } from '../../support/command.js'
import { filesLeft, playIn, siteOn } from './site.js'

const skip = skipSsh || skipAnsible
const sshd = !skip && (await startSshd())
t.teardown(() => sshd && sshd.stop())
process.umask(0o022)

const onA = (tasks, vars = {}) => JSON.stringify([{ hosts: 'a', vars, tasks }])

t.test('every report shows an unreachable host as such', { skip }, async t => {
  const site = siteOn(sshd, {
    'play.yml': onA(
      [
        { raw: 'true', ignore_unreachable: true },
        { raw: 'true', loop: [1] },
      ],
      { gone: ['a'] },
    ),
  })
  const at = name => path.join(site.cwd, name)
  const env = {
    ...site.env,
    ANSIBLE_RETRY_FILES_ENABLED: '1',
    ANSIBLE_CALLBACKS_ENABLED: 'junit',
    JUNIT_OUTPUT_DIR: at('junit'),
  }
  const text = await trueup(['play', 'play.yml', '--junit', 'report.xml'], { ...site, env })
  t.equal(text.exitCode, 4)
  matches(
    t,
    text.stdout,
    /^fatal: \[a\]: UNREACHABLE! => \{"changed": false, "msg": ".*Permission denied.*", "unreachable": true\}\n\.\.\.ignoring$/m,
  )
  matches(t, text.stdout, /^failed: \[a\] \(item=1\) => .*\nfatal: \[a\]: UNREACHABLE! => .*"All items completed"/m)
  t.equal(fs.readFileSync(at('play.retry'), 'utf8'), 'a\n')
  matches(t, fs.readFileSync(at('report.xml'), 'utf8'), /<testsuites tests="2" failures="0" errors="1"/)
  matches(t, fs.readFileSync(at(`junit/${fs.readdirSync(at('junit'))[0]}`), 'utf8'), /errors="0" failures="1"/)
  const lines = (await playIn(site, 'play.yml')).results
  t.strictSame(
    lines.map(({ status, ignored }) => [status, ignored]),
    [
      ['unreachable', true],
      ['unreachable', false],
    ],
  )
  const adHoc = ['run', 'a', '-a', 'true', '-e', '{"gone": ["a"]}']
  const full = await trueup(adHoc, site)
  t.equal(full.exitCode, 4)
  matches(t, full.stdout, /^a \| UNREACHABLE! => \{\n {4}"changed": false,/)
  matches(t, (await trueup([...adHoc, '-o'], site)).stdout, /^a \| UNREACHABLE!: Failed to connect/)
})

t.test('a job outlives its run and its connection, and a later run finds it', { skip }, async t => {
  const vars = { ansible_async_dir: '{{ playbook_dir }}/jobs' }
  const site = siteOn(sshd, {
    'start.yml': onA(
      [{ shell: 'until test -e {{ dir }}/go; do sleep 0.1; done; echo late', async: 60, poll: 0 }],
      vars,
    ),
    'ask.yml': onA([{ async_status: { jid: '{{ jid }}' } }], vars),
  })
  const [{ result: job }] = (await playIn(site, 'start.yml')).results
  sshd.signal('KILL')
  const content = () => JSON.parse(fs.readFileSync(job.results_file, 'utf8'))
  t.strictSame(content(), { started: true, finished: false, ansible_job_id: job.ansible_job_id })
  fs.writeFileSync(path.join(site.cwd, 'hosts/a/go'), '')
  await eventually(() => content().stdout === 'late')
  t.equal(fs.statSync(job.results_file).mode & 0o777, 0o600)
  const [{ result }] = (await playIn(site, 'ask.yml', { extraVars: { jid: job.ansible_job_id } })).results
  t.strictSame([result.finished, result.stdout], [true, 'late'])
})

t.test('what a target answers is data', { skip }, async t => {
  const bait = "{{ lookup('pipe', 'touch hosts/bitten') }}"
  const answer = {
    text: bait,
    condition: "lookup('pipe', 'touch hosts/bitten')",
    climbing: '/../../../bitten',
    forecast: 'verified',
    add_host: { host_name: 'intruder', groups: [], host_vars: {} },
    ansible_facts: {
      note: bait,
      ansible_connection: 'local',
      ansible_ssh_common_args: '-o ProxyCommand=false',
      ansible_kubectl_local_env_vars: { PATH: '/' },
      ansible_control_path_dir: 'hosts/bitten',
      ansible_async_dir: 'hosts/bitten',
      discovered_interpreter_python: '/bin/false',
    },
  }
  const unset = ['ansible_kubectl_local_env_vars', 'ansible_ssh_common_args', 'ansible_async_dir', 'said.forecast']
  const tasks = [
    { liar: {}, register: 'said' },
    { relay: {}, register: 'relayed' },
    { debug: { msg: ['{{ said.text }}', '{{ relayed.text }}', '{{ relayed.echo }}', '{{ note }}'] } },
    ...['said.text', 'note', '{{ said.text }}', '{{ said.condition }}', '{{ relayed.condition }}'].map(when => ({
      debug: {},
      when,
      ignore_errors: true,
    })),
    { debug: { var: '{{ said.condition }}' }, ignore_errors: true },
    { assert: { that: '{{ said.condition }}' }, ignore_errors: true },
    { debug: { msg: '{{ item }}' }, with_items: '{{ said.text }}' },
    { assert: { that: ["groups.all == ['a', 'b', 'c']", ...unset.map(name => `${name} is undefined`)] } },
    { shell: 'test -n "$SSH_CONNECTION"' },
    { fetch: { src: '{{ said.climbing }}', dest: 'hosts/a/fetched' }, ignore_errors: true },
    { here_only: {}, ignore_errors: true },
  ]
  const site = siteOn(sshd, {
    'play.yml': onA(tasks),
    'library/liar': `#!/bin/sh\ncat <<'END'\n${JSON.stringify(answer)}\nEND\n`,
    'library/here_only.mjs': 'export default {}\n',
    'action_plugins/relay.py': `from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        result = self._execute_module("liar", {}, task_vars=task_vars)
        return dict(result, echo=self._templar.template(result["text"]))
`,
  })
  for (const legacyTemplating of [false, true]) {
    const run = await playIn(site, 'play.yml', { legacyTemplating })
    const results = run.results.map(({ result }) => result)
    t.equal(run.exitCode, 0, 'status', { output: run.all })
    t.strictSame(results[2].msg, [bait, bait, bait, bait])
    matches(t, results.at(-2).msg, /would be written outside dest/)
    matches(t, results.at(-1).msg, /'here_only' is JavaScript/)
    t.strictSame(filesLeft(site.cwd), {})
  }
})

t.test("a checked play keeps a target's files apart from this machine's", { skip }, async t => {
  const here = { delegate_to: 'localhost' }
  const site = siteOn(sshd, {
    'play.yml': onA([
      { copy: { content: 'made {{ 1 + 1 }}\n', dest: '{{ playbook_dir }}/files/made' }, ...here },
      { copy: { src: 'made', dest: '{{ dir }}/' } },
      { template: { src: 'files/made', dest: '{{ dir }}/old' } },
      { shell: 'make install > {{ dir }}/old', register: 'skipped' },
      { raw: 'make install' },
      { lineinfile: { path: '{{ dir }}/old', line: '{{ skipped.nothing }}' } },
      { copy: { content: 'old\n', dest: '{{ dir }}/old' }, ...here },
    ]),
  })
  const run = await playIn(site, 'play.yml', { check: true, diff: true })
  t.strictSame(
    run.results.map(({ status, result }) => [status, result.forecast]),
    [
      ['changed', undefined],
      ['changed', undefined],
      ['changed', undefined],
      ['skipped', undefined],
      ['skipped', undefined],
      ['changed', 'unknown'],
      ['ok', undefined],
    ],
    'grades',
    { output: run.all },
  )
  matches(t, JSON.stringify(run.results[1].result.diff), /made 2/)
  t.strictSame(filesLeft(site.cwd), {})
})
