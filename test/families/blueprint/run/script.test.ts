import fs from 'node:fs'
import t from 'tap'
import which from 'which'
import { matches } from '../../../support/assertions.js'
import { actionsOf, blueprintWith } from '../../../support/blueprint.js'

const skip = !which.sync('python3', { nothrow: true }) && 'needs python3'
const files = { 'say.sh': 'test ! -e "fail-$WORD" || { echo "no $WORD" >&2; exit 3; }\necho "$WORD" >>log\n' }
const say = word => `{implementation: say.sh, inputs: {WORD: ${word}}}`
const node = (name, operations, more = '') =>
  `  ${name}: {type: cloudify.nodes.WebServer, interfaces: {cloudify.interfaces.lifecycle: {${operations}}}, ${more}}\n`
const talker = (name, more) =>
  node(
    name,
    ['create', 'start', 'stop', 'delete'].map(step => `${step}: ${say(`${name}-${step}`)}`),
    more,
  )
const link = (target, operations = '') =>
  `relationships: [{type: cloudify.relationships.connected_to, target: ${target}, source_interfaces: {cloudify.interfaces.relationship_lifecycle: {${operations}}}}]`
const LINKED = link('db', `establish: ${say('link')}, unlink: ${say('unlink')}`)
const BOTH = `node_templates:\n${talker('web', LINKED)}${talker('db')}`

t.test('check runs nothing; install goes in order, once; uninstall goes in reverse', async t => {
  const app = blueprintWith(BOTH, { files })
  const check = await app.check()
  t.strictSame([check.changed, actionsOf(check), check.diff.length], [true, ['db create', 'web create'], 5])
  t.strictSame(fs.readdirSync(app.cwd).sort(), ['app.yaml', 'say.sh'])

  t.strictSame((await app.run()).diff, check.diff)
  t.strictSame(app.logged(), ['db-create', 'db-start', 'web-create', 'web-start', 'link'])
  t.strictSame([(await app.check()).changed, (await app.run()).changed, app.logged()], [false, false, []])

  t.strictSame([(await app.check({ state: 'absent' })).changed, app.logged()], [true, []])
  t.strictSame(actionsOf(await app.run({ state: 'absent' })), ['web delete', 'db delete'])
  t.strictSame(app.logged(), ['web-stop', 'unlink', 'web-delete', 'db-stop', 'db-delete'])
  t.strictSame([(await app.run({ state: 'absent' })).changed, app.logged()], [false, []])
  t.notOk(fs.existsSync(app.stateFile))
})

t.test('a failure half-way is finished by the next run, either way', async t => {
  const app = blueprintWith(BOTH, { files: { ...files, 'fail-db-start': '', 'fail-db-delete': '' } })
  const failed = await app.run()
  matches(t, failed, {
    failed: true,
    changed: true,
    msg: /app.yaml:4:3: db_\w+: say.sh \(start\) failed: status 3: no db-start/,
  })
  t.strictSame(actionsOf(failed), ['db failed', 'web blocked'])
  fs.rmSync(`${app.cwd}/fail-db-start`)
  await app.run()
  t.strictSame(app.logged(), ['db-create', 'db-start', 'web-create', 'web-start', 'link'])

  t.strictSame(actionsOf(await app.run({ state: 'absent' })), ['web delete', 'db failed'])
  app.logged()
  await app.run({ state: 'absent' })
  t.strictSame(app.logged(), [], 'what was stopped is not stopped again')
  await app.run()
  t.strictSame(app.logged(), ['db-start', 'web-create', 'web-start', 'link'], 'and is started if it is to stay')
})

t.test('a node that leaves the blueprint is unlinked and uninstalled', async t => {
  const app = blueprintWith(BOTH, { files })
  await app.run()
  app.logged()
  app.rewrite(`node_templates:\n${talker('web')}`)
  t.strictSame(actionsOf(await app.run({ state: 'planned' })), ['db delete', 'web keep'])
  t.strictSame(actionsOf(await app.run()), ['db delete', 'web update'])
  t.strictSame(app.logged(), ['unlink', 'db-stop', 'db-delete'])
  t.equal((await app.run()).changed, false)

  app.rewrite(`node_templates:\n${node('other', '')}`)
  fs.rmSync(`${app.cwd}/say.sh`)
  matches(t, (await app.run()).msg, /web_\w+ has yet to run say.sh \(stop\), which is gone/)
})

t.test('unrelated nodes run at the same time', async t => {
  const meet = (me, other) => node(me, `create: {implementation: meet.sh, inputs: {ME: ${me}, OTHER: ${other}}}`)
  const script = 'touch $ME; for i in $(seq 400); do test -e $OTHER && exit; sleep 0.05; done; exit 1'
  const app = blueprintWith(`node_templates:\n${meet('a', 'b')}${meet('b', 'a')}`, { files: { 'meet.sh': script } })
  t.strictSame(actionsOf(await app.run()), ['a create', 'b create'])
})

t.test("a shell's ctx; a script reruns when it, its inputs or what it read changes", async t => {
  const script = `#!/bin/sh -e
echo "$TEXT $DATA $(ctx node properties port) $(cat "$(ctx download-resource-and-render motd)")" >>log
ctx instance runtime-properties made '@{"ok": true}'
ctx instance runtime_properties deep er = "$(ctx node id)"
`
  const inputs = '{TEXT: {get_input: text}, DATA: {a: [1, true]}, OWN: {get_attribute: [SELF, made]}}'
  const app = blueprintWith(
    `inputs: {text: {default: '$(x) "y"'}, port: {default: 80}, unused: {default: 1}}
node_templates:
${node('web', `create: {implementation: s.sh, inputs: ${inputs}}`, 'properties: {port: {get_input: port}}')}
outputs: {all: {value: [{get_attribute: [web, made, ok]}, {get_attribute: [web, deep]}]}}`,
    { files: { 's.sh': `\uFEFF${script.replaceAll('\n', '\r\n')}`, motd: 'I am {{ ctx.node.id }}' } },
  )
  t.strictSame((await app.run()).outputs, { all: [true, { er: 'web' }] })
  t.strictSame(app.logged(), ['$(x) "y" {"a":[1,true]} 80 I am web'])
  const isDue = async inputs => (await app.check({ inputs })).changed
  app.write('s.sh', script)
  t.strictSame(
    [await isDue({ unused: 2 }), await isDue({ text: 'new' }), await isDue({ port: 81 })],
    [false, true, true],
  )
  app.write('motd', 'other')
  t.ok(await isDue())
  app.write('motd', 'I am {{ ctx.node.id }}')
  app.write('s.sh', `${script}true\n`)
  t.ok(await isDue())
})

t.test("Python's ctx: relationships, retries and failures", { skip }, async t => {
  const scripts = {
    'join.py': `\uFEFFimport os\r
from cloudify import ctx\r
from cloudify.state import ctx_parameters as inputs\r
if ctx.operation.retry_number == 0:\r
    ctx.operation.retry('not yet', retry_after=0)\r
ctx.logger.info('joining %s', ctx.target.node.id)\r
assert os.environ['weight'] == '5'\r
ctx.target.instance.runtime_properties.setdefault('pool', []).append(inputs['weight'] + ctx.target.node.properties['port'])\r
`,
    'fail.py': `from cloudify import ctx
ctx.instance.runtime_properties['tries'] = ctx.instance.runtime_properties.get('tries', 0) + 1
if ctx.instance.runtime_properties['tries'] == 1:
    ctx.abort_operation('out of luck')
`,
  }
  const joins = link('lb', 'establish: {implementation: join.py, inputs: {weight: 5}}')
  const app = blueprintWith(
    `node_templates:\n${node('web', '', joins)}${node('lb', 'create: fail.py')}
outputs: {all: {value: [{get_attribute: [lb, pool]}, {get_attribute: [lb, tries]}]}}`,
    { files: scripts, args: { scale: { web: 2 } } },
  )
  matches(t, (await app.run()).msg, /fail.py \(create\) failed: out of luck/)
  t.strictSame((await app.run()).outputs, { all: [[85, 85], 2] })
  t.equal((await app.run()).changed, false)
})

t.test("a shell's download goes where the script is, and not over its original", async t => {
  const script = 'mkdir out; cd out; ctx download-resource-and-render motd motd'
  const files = { 's.sh': script, motd: 'I am {{ ctx.node.id }}' }
  const app = blueprintWith(`node_templates:\n${node('web', 'create: s.sh')}`, { files })
  await app.run()
  t.strictSame([app.read('out/motd'), app.read('motd')], ['I am web', files.motd])
})
