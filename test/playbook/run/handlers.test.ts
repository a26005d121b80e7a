import t from 'tap'
import { contains } from '../../support/assertions.js'
import { onAll, runOnHosts, say, testRuns } from '../../support/hosts.js'

const ONE = { inventory: ['a,'] }
const notifying = topics => say('edit', `changed_when: true, notify: ${topics}`)

// ansible-playbook 2.20.3 gives each of these answers.
testRuns(
  t,
  [
    [
      "a role's handler includes from handlers, and then from tasks",
      onAll(`roles: [r], tasks: [${notifying('t')}]`),
      { status: 0, a: 'edit own shared' },
      {
        'roles/r/handlers/main.yml': '[{include_tasks: x.yml, listen: t}, {include_tasks: y.yml, listen: t}]',
        'roles/r/handlers/x.yml': `[${say('own')}]`,
        'roles/r/tasks/x.yml': `[${say('hidden')}]`,
        'roles/r/tasks/y.yml': `[${say('shared')}]`,
      },
    ],
    [
      "a topic may have its role's name before it",
      onAll(`roles: [r, q], tasks: [${notifying("'r : t'")}]`),
      { status: 0, a: 'edit r' },
      Object.fromEntries(['r', 'q'].map(role => [`roles/${role}/handlers/main.yml`, `[${say(role, 'listen: t')}]`])),
    ],
    [
      'of namesakes that one list imports, the first wins',
      onAll(`tasks: [${notifying('h')}], handlers: [{import_tasks: x.yml}, {import_tasks: y.yml}]`),
      { status: 0, a: 'edit x' },
      { 'x.yml': `[${say('x', 'name: h')}]`, 'y.yml': `[${say('y', 'name: h')}]` },
    ],
    [
      'a role that tasks import has the last word over one that post_tasks import',
      onAll(`tasks: [{import_role: {name: r}}, ${notifying('h')}], post_tasks: [{import_role: {name: q}}]`),
      { status: 0, a: 'edit r' },
      Object.fromEntries(['r', 'q'].map(role => [`roles/${role}/handlers/main.yml`, `[${say(role, 'name: h')}]`])),
    ],
    [
      "handlers run in the order: listed roles, the play's own, roles that those import",
      onAll(`roles: [r], tasks: [${notifying('t')}], handlers: [${say('play', 'listen: t')}]`),
      { status: 0, a: 'edit r play q' },
      {
        'roles/r/tasks/main.yml': '[{import_role: {name: q}}]',
        ...Object.fromEntries(
          ['r', 'q'].map(role => [`roles/${role}/handlers/main.yml`, `[${say(role, 'listen: t')}]`]),
        ),
      },
    ],
    [
      'a role that is skipped does not silence the handlers of one that it imports',
      onAll(`roles: [q], tasks: [{import_role: {name: r}, when: false}, ${notifying('h')}]`),
      { status: 0, a: 'edit h' },
      {
        'roles/r/tasks/main.yml': '[{import_role: {name: q}}]',
        'roles/q/handlers/main.yml': `[${say('h', 'name: h')}]`,
      },
    ],
    [
      "a rescue among the handlers does not answer to its block's topic",
      onAll(
        `tasks: [${notifying('t')}], handlers: [{block: [${say('h', 'listen: t')}], rescue: [${say('undo', 'listen: t')}]}]`,
      ),
      { status: 0, a: 'edit h' },
    ],
    [
      'flush_handlers is no handler',
      onAll(`tasks: [${notifying('h')}], handlers: [{name: h, meta: flush_handlers}]`),
      { status: 1, a: 'edit' },
    ],
  ].map(([name, playbook, expected, files]) => [name, playbook, expected, files, ONE]),
)

t.test('a handler whose name cannot be rendered earns a warning, unless it listens', async t => {
  const handlers = `[${say('x', 'name: "x {{ one }}"')}, ${say('y', 'name: "y {{ two }}", listen: t')}]`
  const { ran, warnings } = await runOnHosts(onAll(`tasks: [${notifying('t')}], handlers: ${handlers}`), {}, ONE)
  t.strictSame(ran, { status: 0, a: 'edit y' })
  t.equal(new Set(warnings).size, 1)
  contains(t, warnings[0], "Handler 'x {{ one }}' is unusable")
})
