import fs from 'node:fs'
import fc from 'fast-check'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { HEADER, actionsOf, blueprintWith } from '../../support/blueprint.js'

const plan = (text, args, files) => blueprintWith(text, { files }).run({ state: 'planned', ...args })
const ROOT = 'type: cloudify.nodes.Root'
const ONE = `node_templates: {a: {${ROOT}}}\n`
const on = (target, type = 'depends_on') => `{type: cloudify.relationships.${type}, target: ${target}}`
const withCreate = (operation, type = ROOT) =>
  `node_templates:\n  a:\n    ${type}\n    interfaces:\n      cloudify.interfaces.lifecycle:\n        create: ${operation}\n`

t.test('imports, derived types, typed inputs and functions', async t => {
  const text = `
imports: [http://www.getcloudify.org/spec/cloudify/4.3/types.yaml, 'plugin:any', lib/types.yaml, lib/more.yaml]
inputs:
  port: {type: integer}
  tls: {type: boolean, default: no}
  version: {default: 1.0}
  user: {default: {get_secret: [db, user]}}
  data: {}
node_templates:
  web:
    type: my.Child
    properties:
      port: {get_input: port}
      limits: {cpu: 2}
      urls: {host: example, home: {concat: [{get_property: [SELF, urls, host]}, ':', {get_property: [SELF, port]}]}}
    relationships: [${on('db', 'connected_to')}]
outputs:
  all:
    value:
      - {get_property: [web, urls, home]}
      - {get_property: [web, limits]}
      - {get_attribute: [web, port]}
      - {get_attribute: [web, later]}
      - {concat: [v, {get_input: version}]}
      - [{get_input: tls}, {get_input: user}, {get_input: data}]`
  const files = {
    'lib/types.yaml': `\uFEFF${HEADER}imports: [more.yaml]
data_types: {my.Limits: {properties: {cpu: {type: integer}, memory: {default: 1Gi}}}}
node_types:
  my.Parent: {derived_from: cloudify.nodes.WebServer, properties: {limits: {type: my.Limits}}}
  my.Child: {derived_from: my.Parent, properties: {urls: {}}}
`.replaceAll('\n', '\r\n'),
    'lib/more.yaml': `---\nnode_templates: {db: {${ROOT}}}\n---\n`,
  }
  const app = blueprintWith(text, { files })
  const inputs = { port: '8080', data: { get_secret: 'not a call' } }
  const result = await app.run({ state: 'planned', inputs, secrets: { db: '{"user": "anna"}' } })
  t.strictSame(actionsOf(result), ['db create', 'web create'])
  t.strictSame(result.outputs.all, [
    'example:8080',
    { cpu: 2, memory: '1Gi' },
    8080,
    '(not known yet)',
    'v1.0',
    [false, 'anna', inputs.data],
  ])
  t.equal(result.changed, false)
  t.strictSame(fs.readdirSync(app.cwd).sort(), ['app.yaml', 'lib'])
})

t.test('faults are named, with their file and line', async t => {
  const output = value => `${ONE}outputs:\n  x:\n    value: ${value}`
  for (const [text, expected, args, files] of [
    [
      `inputs:\n  b: {}\n  a: {}\n${output('[{get_secret: s}, {get_secret: r}]')}`,
      /app.yaml:3:3: Missing inputs: a, b\..*\n.*app.yaml:8:\d+: Missing secrets: r, s\./,
    ],
    [
      `inputs: {port: {}}\n${ONE}`,
      /'prot', which .* Did you mean 'port'[^]*Missing inputs: port/,
      { inputs: { prot: 1 } },
    ],
    [`inputs:\n  n: {type: integer}\n${ONE}`, /:3:3: The input 'n' must be of type integer/, { inputs: { n: 'x' } }],
    [`inputs:\n  n: {default: 9, constraints: [in_range: [1, 5]]}\n${ONE}`, /:3:\d+: .*constraint in_range/],
    [`inputs:\n  n: {default: {get_input: n}}\n${ONE}`, /:3:\d+: .*cycle/],
    [
      `node_templates:\n  a: {${ROOT}, relationships: [${on('b')}]}\n  b: {${ROOT}, relationships: [${on('a')}]}`,
      /:4:\d+: .*cycle: a -> b -> a/,
    ],
    [`node_templates:\n  a: {${ROOT}, relationships: [${on('z')}]}`, /:3:\d+: There is no node 'z'/],
    ['node_templates:\n  a:\n    type: cloudify.nodes.Comput', /:4:5: .*Did you mean 'Compute'/],
    [
      'node_templates:\n  a:\n    type: cloudify.nodes.WebServer\n    properties: {prot: 1}',
      /:5:18: .*no property 'prot'/,
    ],
    [
      'node_types: {T: {properties: {p: {}, q: {}}}}\nnode_templates:\n  a: {type: T}',
      /:4:3: .*required properties: p, q/,
    ],
    ['node_types: {T: {derived_from: T}}\nnode_templates: {a: {type: T}}', /:2:\d+: .*cycle: T -> T/],
    ['node_templates: [a]', /:2:1: 'node_templates' must be a mapping/],
    ['node_template: {}', /:2:1: .*Did you mean 'node_templates'/],
    ['description: nothing', /has no node_templates/],
    ['imports:\n  - https://example.com/more.yaml', /:3:5: .*nothing is downloaded/],
    ['imports: [gone.yaml]', /:2:\d+: The import gone.yaml was not found/],
    [
      `imports: [b.yaml]\n${ONE}`,
      /app.yaml:3:\d+: 'a' is in node_templates already, at .*b.yaml:1/,
      {},
      { 'b.yaml': ONE },
    ],
    [output('{get_property: [SELF, p]}'), /:5:\d+: SELF has a meaning only in a node/],
    [output('{get_property: [a, p]}'), /:5:\d+: get_property finds nothing at a.p/],
    [output('{get_capability: [a, p]}'), /get_capability is not supported/],
    [output('{get_attribute: [a, p]}'), /cannot choose among the 2 instances/, { scale: { a: 2 } }],
    [ONE, /'scale' names 'group'/, { scale: { group: 2 } }],
    [ONE, /whole number, 0 or more/, { scale: { a: -1 } }],
    [ONE, /over 10000 node instances/, { scale: { a: 1e9 } }],
    [withCreate('gone.sh'), /:7:9: .*lifecycle.create of the node 'a' \(gone.sh\) names no file/],
    [withCreate('fabric.fabric_plugin.tasks.run_task'), /is the code of a plugin/],
    [
      withCreate('{implementation: s.sh, executor: host_agent}'),
      /lifecycle.create .* needs an agent/,
      {},
      { 's.sh': '' },
    ],
    [withCreate('s.sh', 'type: cloudify.nodes.Compute'), /needs an agent on the VM 'a'/, {}, { 's.sh': '' }],
  ])
    matches(t, await plan(text, args, files), { failed: true, msg: expected }, expected.source)
})

t.test('groups multiply their members and what those contain', async t => {
  const text = `
node_templates:
  app: {${ROOT}, instances: {deploy: 2}, relationships: [${on('host', 'contained_in')}]}
  host: {${ROOT}, relationships: [${on('disk')}]}
  disk: {${ROOT}}
  front: {${ROOT}, relationships: [${on('app')}]}
groups: {machines: {members: [host, disk]}}
policies:
  p: {type: cloudify.policies.scaling, properties: {default_instances: 2, max_instances: 3}, targets: [machines]}`
  const ids = async args => (await plan(text, args)).plan.map(({ instance }) => instance)
  const [two, three] = [await ids(), await ids({ scale: { machines: 3 } })]
  t.equal(two.map(id => id.split('_')[0]).join(' '), 'disk disk host host app app app app front')
  t.equal(new Set(three).size, 13)
  t.strictSame(
    three.filter(id => two.includes(id)),
    two,
    'scaling renames nothing',
  )
  t.equal((await ids({ scale: { machines: 0 } })).length, 1)
  t.notOk(
    (await ids({ name: 'other' })).some(id => two.includes(id)),
    'two deployments share no id',
  )
  matches(t, (await plan(text, { scale: { machines: 4 } })).msg, /:9:\d+: .*max_instances is 3/)
})

t.test('any graph with no cycle is planned with targets first', async t => {
  const edges = fc.array(fc.tuple(fc.nat(7), fc.nat(7)).filter(([from, to]) => from < to))
  const isOrdered = async pairs => {
    const targets = node => pairs.filter(([from]) => from === node).map(([, to]) => on(`n${to}`))
    const nodes = Array.from({ length: 8 }, (_, node) => `  n${node}: {${ROOT}, relationships: [${targets(node)}]}`)
    const order = (await plan(`node_templates:\n${nodes.join('\n')}`)).plan.map(({ node }) => node)
    return order.length === 8 && pairs.every(([from, to]) => order.indexOf(`n${to}`) < order.indexOf(`n${from}`))
  }
  await t.resolves(fc.assert(fc.asyncProperty(edges, isOrdered), { seed: 7, numRuns: 30 }))
})
