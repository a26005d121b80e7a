import path from 'node:path'
import omit from 'lodash/omit.js'
import t from 'tap'
import { readWatches } from '../../src/operator/watches.js'
import { formatLocation } from '../../src/values/input-error.js'
import { matches } from '../support/assertions.js'
import { folderWith } from '../support/command.js'

const home = folderWith({
  'roles/app/tasks/main.yml': '',
  'more/roles/db/tasks/main.yml': '',
  'collections/ansible_collections/acme/shop/roles/web/tasks/main.yml': '',
  'site.yml': '',
})
process.chdir(home)

async function read(text, env = {}) {
  const warnings = []
  const file = path.join(folderWith({ 'watches.yaml': text }), 'watches.yaml')
  const watches = await readWatches(file, env, message => warnings.push(message))
  return { watches: watches.map(watch => omit(watch, 'location')), warnings }
}

const WHOLE = `---
- group: shop.example
  version: v1
  kind: Shop
  role: app
  playbook: site.yml
  vars: {size: 3}
  reconcilePeriod: 1m30s
  manageStatus: false
  watchDependentResources: False
  watchClusterScopedResources: true
  watchAnnotationsChanges: yes
  snakeCaseParameters: false
  markUnsafe: false
  maxRunnerArtifacts: 5
  selector:
    matchLabels: {tier: web, shard: 1, live: true}
    matchExpressions:
      - {key: zone, operator: In, values: [a, 2]}
      - {key: old, operator: DoesNotExist}
  blacklist:
    - {group: '', version: v1, kind: ConfigMap}
    - {group: apps, version: v1, kind: Deployment}
  finalizer: {name: shop.example/f, role: app}
- {version: v1, kind: Secret, role: app}
`

t.test('every key is read, and has its default', async t => {
  const role = { role: path.join(home, 'roles/app') }
  const whole = await read(WHOLE)
  t.strictSame(whole.warnings, [])
  t.strictSame(whole.watches, [
    {
      group: 'shop.example',
      apiVersion: 'shop.example/v1',
      kind: 'Shop',
      content: { playbook: path.join(home, 'site.yml') },
      vars: new Map([['size', 3]]),
      periodMs: 90_000,
      manageStatus: false,
      watchDependentResources: false,
      watchClusterScopedResources: true,
      watchAnnotationsChanges: true,
      snakeCaseParameters: false,
      markUnsafe: false,
      selector: 'tier=web,shard=1,live=true,zone in (a, 2),!old',
      blacklist: ['/ConfigMap', 'apps/Deployment'],
      finalizer: { name: 'shop.example/f', content: role, vars: new Map() },
    },
    {
      group: '',
      apiVersion: 'v1',
      kind: 'Secret',
      content: role,
      vars: new Map(),
      periodMs: 0,
      manageStatus: true,
      watchDependentResources: true,
      watchClusterScopedResources: false,
      watchAnnotationsChanges: false,
      snakeCaseParameters: true,
      markUnsafe: true,
      selector: '',
      blacklist: [],
      finalizer: undefined,
    },
  ])
  for (const text of [`\uFEFF${WHOLE.replaceAll('\n', '\r\n')}`, `${WHOLE}---\n`])
    t.strictSame(await read(text), whole, 'CRLF, a BOM and an empty document change nothing')
})

t.test('variables are replaced, roles are sought, and an unknown key is only a warning', async t => {
  const env = { KIND: 'Shop', ANSIBLE_ROLES_PATH: `none:${home}/more`, ANSIBLE_COLLECTIONS_PATH: `${home}/collections` }
  const { watches, warnings } = await read(
    `- {version: v1, kind: $KIND, role: db, vars: {a: "\${KIND}s", b: "$UNSET"}}
- {version: v1, kind: B, role: acme.shop.web, finalizer: {name: f, vars: {state: absent}}}
- {version: v1, kind: C, role: ${home}/roles/app, reconcilePeriods: 1s}`,
    env,
  )
  t.strictSame(
    watches.map(({ kind, content }) => [kind, content.role]),
    [
      ['Shop', `${home}/more/roles/db`],
      ['B', 'acme.shop.web'],
      ['C', `${home}/roles/app`],
    ],
  )
  t.strictSame(Object.fromEntries(watches[0].vars), { a: 'Shops', b: '${UNSET}' })
  t.strictSame(watches[1].finalizer.content, watches[1].content)
  matches(t, warnings, [/watches\.yaml:3:\d+: The key 'reconcilePeriods' is ignored.*reconcilePeriod/])
})

const faultsOf = text =>
  read(text).then(
    () => [],
    error => [error, ...(error.others ?? [])].map(each => `${formatLocation(each.location)} ${each.message}`),
  )

t.test('each fault is named with its file and line', async t => {
  const start = '- version: v1\n  kind: A\n  role: app\n'
  for (const [text, line, message] of [
    ['', 1, 'must be a list'],
    ['kind: A', 1, 'must be a list'],
    ['- text', 1, 'must be a mapping'],
    ['- {kind: A, role: app}', 1, 'needs a version'],
    ['- {version: v1, kind: A}', 1, 'Give it a role or a playbook'],
    ['- version: v1\n  kind: A\n  role: nope', 3, 'There is no role at'],
    [`${start}  playbook: nope.yml`, 4, 'There is no playbook'],
    [`${start}  reconcilePeriod: 5`, 4, 'no duration'],
    [`${start}  manageStatus: maybe`, 4, 'true or false'],
    [`${start}  vars: [a]`, 4, 'must be a mapping'],
    [`${start}  vars: {a: b`, '\\d', ''],
    [`${start}  selector: {app: web}`, 4, "no key 'app'"],
    [`${start}  selector: {matchExpressions: [{key: a, operator: in}]}`, 4, "no operator 'in'"],
    [`${start}  selector: {matchLabels: {a: b c}}`, 4, 'not a label selector'],
    [`${start}  blacklist: [{group: apps}]`, 4, 'needs a kind'],
    [`${start}  finalizer: {name: f}`, 4, 'does nothing'],
    [`${start}  finalizer: {role: app}`, 4, 'needs a name'],
    [start + start, 4, 'watched twice'],
  ])
    matches(t, await faultsOf(text), [new RegExp(`watches\\.yaml:${line}:\\d+ .*${message}`)], text)
  matches(t, await faultsOf('- {kind: A}\n- {version: v1}'), [/:1:.*version/, /:2:.*kind/], 'all at once')
})
