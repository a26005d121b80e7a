import t from 'tap'
import { failOn, isIn, onAll, say, testRuns } from '../../support/hosts.js'

const NEXT = onAll(`tasks: [${say('next')}]`)
const AFTER = say('after')
const CLEAR = '{meta: clear_host_errors}'
const includeOn = hosts => `{name: include, include_tasks: f.yml, when: ${isIn(hosts)}}`

// ansible-playbook 2.20.3 gives each of these answers.
testRuns(t, [
  ...Object.entries({
    run_once: '{name: stop, fail: {}, run_once: true}',
    any_errors_fatal: '{name: stop, fail: {}, any_errors_fatal: true}',
    pause: '{name: stop, pause: {}, failed_when: true}',
    add_host: '{name: stop, add_host: {name: a}, failed_when: true}',
  }).flatMap(([kind, task]) => [
    [
      `${kind} stops hosts that did not take the include`,
      onAll(`tasks: [${includeOn('a')}, ${AFTER}]`) + NEXT,
      { status: 2, a: 'stop!', b: 'include?', c: 'include?' },
      { 'f.yml': `[${task}]` },
    ],
    [
      `${kind} stops hosts that are not in the rescue`,
      onAll(`tasks: [{block: [${failOn('a')}], rescue: [{block: [${task}]}]}, ${AFTER}]`) + NEXT,
      kind === 'run_once'
        ? { status: 2, a: 'fail! stop!', b: 'fail?', c: 'fail?' }
        : kind === 'any_errors_fatal'
          ? { status: 2, a: 'fail! stop!', b: 'fail? stop!', c: 'fail? stop!' }
          : { status: 2, a: 'fail! stop!', b: 'fail? stop!', c: 'fail?' },
    ],
  ]),
  [
    'a fatal failure in an include sends the whole batch to the rescue around it',
    onAll(`any_errors_fatal: true, tasks: [{block: [${includeOn('a')}], rescue: [${say('undo')}]}, ${AFTER}]`),
    { status: 0, a: 'fail! undo after', b: 'include? undo after', c: 'include? undo after' },
    { 'f.yml': `[${failOn('a')}]` },
  ],
  [
    'a fatal failure in a handler stops hosts that did not notify it',
    onAll(`any_errors_fatal: true, handlers: [{name: h, fail: {}}], post_tasks: [${AFTER}],
      tasks: [${say('edit', `notify: h, changed_when: ${isIn('b')}`)}]`),
    { status: 2, a: 'edit', b: 'edit h!', c: 'edit' },
  ],
  [
    'what run_once sets in an include reaches the whole batch',
    onAll(`tasks: [${includeOn('b')}, ${say('{{ v }}{{ r is succeeded }}')}]`),
    { status: 0, a: 'include? 1True', b: 'set 1True', c: 'include? 1True' },
    { 'f.yml': '[{name: set, set_fact: {v: 1}, register: r, run_once: true}]' },
  ],
  [
    'a templated run_once holds from the first host for which it is true',
    onAll(`tasks: [${say('x', `run_once: "{{ ${isIn('b')} }}"`)}]`),
    { status: 0, a: 'x', b: 'x' },
  ],
  [
    'run_once runs once for an item that hosts include at different places in their loops',
    onAll(`tasks: [{include_tasks: f.yml, loop: "{{ ['y'] if ${isIn('a')} else ['x', 'y'] }}"}]`),
    { status: 0, b: 'x all-x all-y', c: 'all-x all-y', a: 'y all-y' },
    { 'f.yml': `[${say('{{ item }}', 'run_once: true')}, ${say('all-{{ item }}')}]` },
  ],
  [
    'each host of an included loop has its own ansible_loop',
    onAll(`tasks: [{include_tasks: f.yml, loop: "{{ [1, inventory_hostname] }}", loop_control: {extended: true}}]`),
    { status: 0, a: 'a a', b: 'b b', c: 'c c' },
    { 'f.yml': `[${say('{{ ansible_loop.allitems[1] }}')}]` },
  ],
  [
    'a rescue that tags leave out rescues nothing',
    onAll(`tasks: [{block: [${failOn('a', 'tags: t')}], rescue: [${say('undo')}]}, ${say('after', 'tags: t')}]`),
    { status: 2, a: 'fail!', b: 'fail? after', c: 'fail? after' },
    {},
    { tags: ['t'] },
  ],
  [
    'max_fail_percentage is not reached by a rescued failure, or by an equal share',
    onAll(
      `serial: 2, max_fail_percentage: 50, tasks: [{block: [${failOn('ab')}], rescue: [${failOn('a')}]}, ${AFTER}]`,
    ),
    { status: 2, a: 'fail! fail!', b: 'fail! fail? after', c: 'fail? after' },
  ],
  [
    'max_fail_percentage ends the playbook, later batches included',
    onAll(`serial: 2, max_fail_percentage: 49, tasks: [${failOn('a')}, ${AFTER}]`) + NEXT,
    { status: 2, a: 'fail!', b: 'fail?' },
  ],
  [
    'hosts that failed in an earlier play are part of the whole for max_fail_percentage',
    onAll(`tasks: [${failOn('a')}]`) + onAll(`max_fail_percentage: 40, tasks: [${failOn('b')}, ${AFTER}]`),
    { status: 2, a: 'fail!', b: 'fail? fail!', c: 'fail? fail? after' },
  ],
  [
    'a host that has an always to run does not count towards max_fail_percentage',
    onAll(`max_fail_percentage: 0, tasks: [{block: [${failOn('a')}], always: [${say('tidy')}]}, ${AFTER}]`),
    { status: 2, a: 'fail! tidy', b: 'fail? tidy after', c: 'fail? tidy after' },
  ],
  [
    'a forced handler that fails counts towards max_fail_percentage',
    onAll(`max_fail_percentage: 0, force_handlers: true, tasks: [${say('edit', 'changed_when: true, notify: t')}],
      handlers: [${failOn('a', 'listen: t')}, ${say('late', 'listen: t')}]`),
    { status: 2, a: 'edit fail!', b: 'edit fail?', c: 'edit fail?' },
  ],
  [
    'clear_host_errors in an always lets the host go on',
    onAll(`tasks: [{block: [{block: [${failOn('abc')}], always: [${CLEAR}]}], always: [${say('tidy')}]}, ${AFTER}]`) +
      NEXT,
    { status: 0, a: 'fail! tidy after next', b: 'fail! tidy after next', c: 'fail! tidy after next' },
  ],
  [
    'a failure after clear_host_errors stands',
    onAll(`tasks: [{block: [${failOn('ab')}], always: [${CLEAR}, ${failOn('a')}]}, ${AFTER}]`),
    { status: 2, a: 'fail! fail!', b: 'fail! fail? after', c: 'fail? fail? after' },
  ],
  [
    'clear_host_errors brings back, for the next play, hosts that failed at the top of this one or in an earlier one',
    onAll(`tasks: [${failOn('a')}]`) +
      onAll(`tasks: [${failOn('b')}, ${CLEAR}, ${say('{{ ansible_play_hosts | join }}')}]`) +
      NEXT,
    { status: 0, a: 'fail! next', b: 'fail? fail! next', c: 'fail? fail? c next' },
  ],
  [
    'a cleared host catches up after the include that it failed in, with its handlers and post_tasks',
    onAll(`tasks: [{include_tasks: f.yml}, ${say('edit', 'changed_when: true, notify: h')}, ${CLEAR}],
      post_tasks: [${AFTER}], handlers: [${say('h', 'name: h')}]`),
    { status: 0, a: 'fail! edit h after', b: 'fail! edit h after', c: 'fail? rest edit h after' },
    { 'f.yml': `[${failOn('ab')}, ${say('rest')}]` },
  ],
  [
    'a cleared host catches up after its always, and does not repeat its role',
    onAll(`roles: [r, r], tasks: [${CLEAR}, ${AFTER}]`),
    { status: 0, a: 'r : fail! tidy end after', b: 'r : fail? tidy end after', c: 'r : fail? tidy end after' },
    { 'roles/r/tasks/main.yml': `[{block: [${failOn('a')}], always: [${say('tidy')}]}, ${say('end')}]` },
  ],
  [
    'end_play holds for a cleared host too',
    onAll(`tasks: [{include_tasks: f.yml}, ${AFTER}, ${CLEAR}, {meta: end_play}]`),
    { status: 0, a: 'fail!', b: 'fail? after', c: 'fail? after' },
    { 'f.yml': `[${failOn('a')}]` },
  ],
  [
    'the lists of hosts follow order, failures and add_host',
    onAll(`order: reverse_sorted, tasks: [${failOn('b')}, {name: add, add_host: {name: z}},
      ${say("{{ [ansible_play_hosts_all, ansible_play_hosts, ansible_play_batch, ansible_current_hosts, ansible_failed_hosts] | map('join') | join('/') }}", 'run_once: true')}]`),
    { status: 2, a: 'fail?', b: 'fail!', c: 'fail? add abcz/acz/ca/ca/b' },
  ],
])

testRuns(t, [
  [
    'no rescue hides a module that cannot be run here, though always runs',
    onAll(`tasks: [{block: [{name: far, some.collection.module: {}, when: ${isIn('a')}}],
      rescue: [${say('undo')}], always: [${say('tidy')}]}]`),
    { status: 2, a: 'far! tidy', b: 'far? tidy', c: 'far? tidy' },
  ],
])

// Ansible answers otherwise in these. docs/ansible.md lists them.
testRuns(t, [
  [
    'all hosts go through the rescue and the always of a run_once task',
    onAll(`tasks: [{block: [${failOn('a', 'run_once: true')}], rescue: [${say('undo')}], always: [${say('tidy')}]}]`),
    { status: 0, a: 'fail! undo tidy', b: 'undo tidy', c: 'undo tidy' },
  ],
  [
    'hosts that were rescued from a fatal failure take part in later plays',
    onAll(`any_errors_fatal: true, tasks: [{block: [${failOn('a')}], rescue: [${say('undo')}]}]`) + NEXT,
    { status: 0, a: 'fail! undo next', b: 'fail? undo next', c: 'fail? undo next' },
  ],
  [
    'a later fatal failure stops a cleared host from catching up',
    onAll(`tasks: [{include_tasks: f.yml}, ${AFTER}, ${CLEAR}, ${failOn('b', 'any_errors_fatal: true')}]`) + NEXT,
    { status: 2, a: 'fail!', b: 'fail? after fail!', c: 'fail? after fail?' },
    { 'f.yml': `[${failOn('a')}]` },
  ],
])
