import t from 'tap'
import { onAllHosts, play } from '../../support/command.js'

t.test('groups and hostvars follow the inventory', async t => {
  const { status, output } = await play(
    onAllHosts(`
- assert: {that: ["groups.all == ['a', 'b']", "hostvars | list == ['a', 'b']", hostvars.b.x is undefined]}
- set_fact: {x: "{% set _ = groups.all.append('no') %}{{ inventory_hostname }}"}
- assert: {that: ["groups.all == ['a', 'b']", "hostvars.b.x == 'b'"]}
- add_host: {name: c, groups: new}
- assert: {that: ["groups.new == ['c']", "hostvars | list == ['a', 'b', 'c']"]}`),
    { args: ['-i', 'a,b', '-c', 'local'] },
  )
  t.equal(status, 0, output)
})

t.test('a loop that builds up a large value ends with all of it, and registers each state', async t => {
  const { status, output } = await play(
    onAllHosts(`
- set_fact: {all: "{{ all | default([]) + [item] }}", "only_{{ item // 100 }}": "{{ item }}"}
  loop: "{{ range(400) | list }}"
- set_fact: {kept: "{{ kept | default([]) + [item] }}"}
  loop: "{{ all }}"
  register: states
- assert:
    that:
      - all == range(400) | list and kept == all
      - "[only_0, only_1, only_2, only_3] == [99, 199, 299, 399]"
      - states.results[300].ansible_facts.kept | length == 301`),
    { args: ['-i', 'a,', '-c', 'local'] },
  )
  t.equal(status, 0, output)
})
