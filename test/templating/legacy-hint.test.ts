import t from 'tap'
import { Template } from '../../src/values/value.js'
import { onLocalhost, play } from '../support/command.js'
import { renders, templarFor } from '../support/templating.js'

const VARIABLES = { mapping: "{'a': {{ 1 }}}", list: '[{{ 1 }}, 2]', sum: '{{ 1 + 1 }}', partly: { a: '{{ nope }}' } }
const HINTED = /so does --legacy-templating\.$/
const UNHINTED = /^(?!.*legacy-templating).+$/

t.test('an error names --legacy-templating if the flag would cure it, and not otherwise', t =>
  renders(
    t,
    [
      ['{{ mapping.a }}', HINTED],
      ['{{ mapping | dict2items }}', HINTED],
      ['{{ list | sum }}', HINTED],
      ['{{ sum.zfill(3) }}', HINTED],
      ['{{ nope is string }}', HINTED],
      ['{{ partly | default({}) }}', HINTED],
      ['{{ mapping.b }}', UNHINTED],
      ["{{ '[1]'.a }}", UNHINTED],
      ['{{ nope }}', UNHINTED],
    ],
    VARIABLES,
  ),
)

t.test('looking for that hint runs no command a second time', async t => {
  let runs = 0
  const templar = templarFor(VARIABLES, { lookup: async () => [++runs] })
  await t.rejects(templar.resolve(new Template("{{ lookup('pipe', 'x', errors='ignore') }}{{ mapping.a }}")))
  t.equal(runs, 1)
})

t.test('the hint is given for text that an earlier task stored', async t => {
  const tasks = `
- set_fact: {stored: "{'a': {{ 1 }}}", list: "[{'a': {{ 1 }}}]", args: "{'msg': {{ 1 }}}"}
- {debug: {msg: '{{ stored.a }}'}, register: member}
- {debug: {msg: '{{ hostvars.localhost.stored.a }}'}, register: other}
- {debug: {}, when: stored.a == 1, register: condition}
- {debug: {}, loop: '{{ list }}', register: looped}
- {debug: {}, with_dict: '{{ stored }}', register: pairs}
- {debug: '{{ args }}', register: splat}
- {template: {src: a.j2, dest: a}, register: file}
- {debug: {msg: '{{ item.a }}'}, with_items: '{{ list }}', register: items}
- debug:
    msg: "hinted={{ [member, other, condition, looped, pairs, splat, file, items.results[0]]
      | selectattr('msg', 'defined') | selectattr('msg', 'search', '--legacy-templating') | length }}"`
  const run = args => play(onLocalhost(tasks, 'ignore_errors: true'), { files: { 'a.j2': '{{ stored.a }}' }, args })
  const [modern, legacy] = [await run([]), await run(['--legacy-templating'])]
  t.equal(/hinted=(\d+)/.exec(modern.stdout)?.[1], '8')
  t.strictSame(legacy.recap, { localhost: { ok: 10, changed: 1 } })
})
