import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { encryptVault } from '../../../src/playbook/vault.js'
import { contains, lacks, matches } from '../../support/assertions.js'
import { onLocalhost, play } from '../../support/command.js'

const files = {
  password: 'sesame',
  'vault.yml': encryptVault(Buffer.from('hidden: canary-1234'), 'sesame'),
  'more.yml': '- {name: Skipped, fail: {}, when: false}',
}
const PLAYBOOK = onLocalhost(
  `
- {name: "Echo {{ hidden }}", command: echo canary-1234}
- {name: Loop, copy: {content: "line {{ item }}\\n", dest: "{{ item }}"}, loop: [a, b]}
- {name: Quiet, set_fact: {word: unlogged}, no_log: true}
- {name: Fact, set_fact: {n: 2.0}}
- {name: Include, include_tasks: more.yml}
- {name: Stats, set_stats: {data: {kept: "{{ hidden }}"}}}
- {name: Ignored, fail: {msg: "a <b>"}, ignore_errors: true}
- {name: EXPECTED FAILURE, fail: {}}`,
  'name: Site\nvars_files: [vault.yml]',
)
const args = ['--vault-password-file', 'password', '--diff']

function casesIn(cwd) {
  const names = fs.readdirSync(path.join(cwd, 'out'))
  const xml = fs.readFileSync(path.join(cwd, 'out', names[0]), 'utf8')
  const cases = [...xml.matchAll(/classname="(.*?)" name="(.*?)" time="[\d.]+">\s*<([\w-]+)/g)]
  return { names, xml, cases: cases.map(([, ...parts]) => parts.join(' | ').replace(`${cwd}/`, '')) }
}

t.test('the json and junit callbacks, with timings kept off the document', async t => {
  const config = `[defaults]
stdout_callback = ansible.posix.json
callbacks_enabled = junit, ansible.builtin.junit, timer, community.general.slack, community.general.slack
show_custom_stats = yes`
  const run = await play(PLAYBOOK, {
    files: { ...files, 'ansible.cfg': config },
    args: [...args, '--junit', 'own.xml'],
    env: { JUNIT_OUTPUT_DIR: 'out' },
  })
  const { plays, ...totals } = JSON.parse(run.stdout)
  t.strictSame(totals, {
    custom_stats: {},
    global_custom_stats: { kept: '********' },
    stats: { localhost: { changed: 2, failures: 1, ignored: 1, ok: 7, rescued: 0, skipped: 1, unreachable: 0 } },
  })
  const moment = /^\d{4}-.*\.\d{6}Z$/
  matches(t, plays[0].play, { name: 'Site', path: `${run.cwd}/play.yml:1`, duration: { start: moment, end: moment } })
  matches(
    t,
    plays[0].tasks.map(({ task, hosts }) => [task.name, hosts.localhost]),
    [
      ['Echo ********', { action: 'command', changed: true, stdout: '********' }],
      ['Loop', { results: [{ item: 'a' }, { item: 'b' }] }],
      ['Quiet', { _ansible_no_log: true, censored: /hidden/ }],
      ['Fact', { ansible_facts: { n: 2 } }],
      ['Include', { action: 'include_tasks', include: /more.yml$/ }],
      ['Skipped', { skipped: true }],
      ['Stats', { changed: false }],
      ['Ignored', { failed: true, msg: 'a <b>' }],
      ['EXPECTED FAILURE', { failed: true }],
    ],
  )
  contains(t, run.stdout, '"n": 2.0')
  t.strictSame(run.stderr.match(/WARNING.*?'.*?'/g), ["WARNING]: trueup has no callback 'community.general.slack'"])
  contains(t, run.stderr, 'Playbook run took 0 days')

  const { names, xml, cases } = casesIn(run.cwd)
  matches(t, names, [/^play-\d+\.\d+\.xml$/])
  t.strictSame(cases, [
    'play.yml:6 | [localhost] Site: Echo ******** _raw_params=echo ******** | system-out',
    'play.yml:7 | [localhost] Site: Loop content=line {{ item }}&#10;, dest={{ item }} | system-out',
    'play.yml:8 | [localhost] Site: Quiet | system-out',
    'play.yml:9 | [localhost] Site: Fact n=2.0 | system-out',
    'play.yml:10 | [localhost] Site: Include _raw_params=more.yml | system-out',
    'play.yml:10 | [include] Site: Include _raw_params=more.yml | system-out',
    'more.yml:1 | [localhost] Site: Skipped | skipped',
    "play.yml:11 | [localhost] Site: Stats data={'kept': '{{ hidden }}'} | system-out",
    'play.yml:12 | [localhost] Site: Ignored msg=a &lt;b&gt; | system-out',
    'play.yml:13 | [localhost] Site: EXPECTED FAILURE | system-out',
  ])
  const own = fs.readFileSync(path.join(run.cwd, 'own.xml'), 'utf8')
  for (const report of [xml, own]) matches(t, report, /^\+line a$[^]*^\+line b$/m)
  lacks(t, run.output + xml + own, /canary|unlogged/)
})

t.test('the JUNIT_* variables, beside the yaml callback and profile_tasks', async t => {
  const env = {
    ANSIBLE_STDOUT_CALLBACK: 'community.general.yaml',
    ANSIBLE_CALLBACKS_ENABLED: 'junit,ansible.posix.profile_tasks',
    JUNIT_OUTPUT_DIR: 'out',
    JUNIT_FAIL_ON_CHANGE: 'True',
    JUNIT_FAIL_ON_IGNORE: 'True',
    JUNIT_HIDE_TASK_ARGUMENTS: 'True',
    JUNIT_TASK_CLASS: 'True',
    JUNIT_TASK_RELATIVE_PATH: 'out',
    JUNIT_REPLACE_OUT_OF_TREE_PATH: 'far/',
    JUNIT_TEST_CASE_PREFIX: 'Fact',
  }
  const run = await play(PLAYBOOK, { files, args, env })
  const { xml, cases } = casesIn(run.cwd)
  t.strictSame(cases, [
    'far/play | [localhost] Site: Echo ******** | failure',
    'far/play | [localhost] Site: Loop | failure',
    'far/play | [localhost] Site: Fact | system-out',
    'far/play | [localhost] Site: Ignored | failure',
  ])
  contains(t, xml, '<testsuite disabled="0" errors="0" failures="3" name="play" skipped="0" tests="4"')
  contains(t, run.stdout, 'FAILED! => \n  changed: false\n  msg: a <b>\n...ignoring')
  matches(t, run.stdout, /TASKS RECAP[^]*^Echo \*{8} -+ \d+\.\d\ds$/m)
  lacks(t, run.output, /canary|WARNING/)
})

t.test("the tree callback keeps each host's last result, masked", async t => {
  const env = { ANSIBLE_CALLBACKS_ENABLED: 'tree', ANSIBLE_CALLBACK_TREE_DIR: 'out' }
  const book = onLocalhost('- ping:\n- fail: {msg: "{{ hidden }}"}', 'vars_files: [vault.yml]')
  const { cwd } = await play(book, { files, args, env })
  t.strictSame(JSON.parse(fs.readFileSync(path.join(cwd, 'out/localhost'), 'utf8')), {
    changed: false,
    msg: '********',
  })
})
