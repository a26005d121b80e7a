import t from 'tap'
import { ansibleEnv, skip } from '../support/ansible.js'
import { contains, lacks, matches } from '../support/assertions.js'
import { onLocalhost, play } from '../support/command.js'

const TOOLS = 'collections/ansible_collections/acme/tools'
/** A check must not run these. */
const RAISES = 'from ansible.module_utils.basic import AnsibleModule\nraise SystemExit(1)\n'
const FILES = {
  [`${TOOLS}/meta/runtime.yml`]: `
plugin_routing:
  modules: {old: {redirect: acme.tools.thing, deprecation: {warning_text: Use thing.}}}
  filter: {old: {redirect: acme.tools.shout, deprecation: {warning_text: Use shout.}}, gone: {tombstone: {}}}
  lookup: {gone: {tombstone: {}}}`,
  [`${TOOLS}/plugins/modules/thing.py`]: RAISES,
  [`${TOOLS}/plugins/modules/script`]: '#!/bin/sh\n',
  [`${TOOLS}/plugins/action/deploy.py`]: RAISES,
  [`${TOOLS}/plugins/lookup/secret.py`]: RAISES,
  [`${TOOLS}/plugins/filter/all.py`]: 'class FilterModule:\n    def filters(self): return {"shout": str.upper}',
  [`${TOOLS}/plugins/test/all.py`]: 'class TestModule:\n    def tests(self): return {"loud": str.isupper}',
}

const check = (tasks, files = {}, args = []) =>
  play(onLocalhost(tasks), { files: { ...FILES, ...files }, args: ['--syntax-check', ...args], env: ansibleEnv })

t.test('--syntax-check says what will run in Python, and where', { skip }, async t => {
  const tasks = `
- acme.tools.old:
- {acme.tools.deploy: {}, when: x is acme.tools.loud}
- {acme.tools.script: {}, with_acme.tools.secret: [a]}
- debug: {msg: "{{ q('acme.tools.secret') | acme.tools.old | upper }}"}
- {include_tasks: many.yml, when: wanted}
- ping:`
  const many = { 'many.yml': '- apt: {name: a}\n'.repeat(200) }
  const run = await check(tasks, many)
  t.equal(
    run.stdout,
    `
playbook: play.yml

  These run in Python:
    action acme.tools.deploy
      play.yml:6
    filter acme.tools.shout
      play.yml:8
    lookup acme.tools.secret
      play.yml:7, 8
    module acme.tools.thing
      play.yml:5
    module ansible.builtin.apt
      many.yml:1, 2, 3, 4, 5
      and 195 more, which -v shows
    test acme.tools.loud
      play.yml:6`,
  )
  matches(t, run, {
    status: 0,
    stderr: /play.yml:5:7: Deprecated: The module 'acme.tools.old'.*\n.*play.yml:8:\d+: Deprecated: The filter/,
  })
  const { stdout } = await check('- import_tasks: many.yml', many, ['-v'])
  contains(t, stdout, '199, 200')
  lacks(t, stdout, 'more')
})

t.test(
  'a name that an installed collection lacks or has removed is an error, under a condition too',
  { skip },
  async t => {
    const expressions = [
      '1 | acme.tools.shuot',
      '1 | shout',
      '1 | acme.tools.gone',
      '1 is acme.tools.luod',
      "q('acme.tools.secert')",
      "q('acme.tools.gone')",
    ]
    const tasks = ['acme.tools.depoly: {}', ...expressions.map(each => `debug: {msg: "{{ ${each} }}"}`)]
    const run = await check(tasks.map(task => `- {${task}, when: false}`).join('\n'))
    t.equal(run.status, 4)
    matches(t, run.stderr.match(/^\[ERROR\].*/gm), [
      /no module 'acme.tools.depoly'. Did you mean 'acme.tools.deploy'/,
      /Did you mean 'acme.tools.shout'/,
      /No filter named 'shout'. Did you mean 'acme.tools.shout'/,
      /The filter 'acme.tools.gone' has been removed/,
      /Did you mean 'acme.tools.loud'/,
      /Did you mean 'acme.tools.secret'/,
      /The lookup 'acme.tools.gone' has been removed/,
    ])
  },
)
