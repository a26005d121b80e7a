import t from 'tap'
import { toJson } from '../../../src/values/json.js'
import { onAll, runOnHosts } from '../../support/hosts.js'

const inside = rule => `{type: dict, options: {x: {}, y: {}}, ${rule}}`

/** An option, its value, and the errors. ansible-playbook 2.20.3 passes and fails the same ones. */
const CASES = [
  ['{required: true}', 'null'],
  ['{type: int}', 'null'],
  ['{type: int, required: "yes"}', 'null', "'v' must be a whole number, and this NoneType cannot be converted to one"],
  ['{type: int}', '123456789012345678901234567890'],
  ['{type: int, choices: [5]}', '"5"'],
  ['{type: int}', '1.5', "'v' must be a whole number, and this float cannot be converted to one"],
  ['{type: float, choices: [1]}', '"1.0"'],
  ['{type: bytes}', '2MB'],
  ['{type: bits}', '2MB', "'v' must be a size in bits, and this str cannot be converted to one"],
  ['{type: json}', '1', "'v' must be JSON, and this int cannot be converted to one"],
  ['{choices: ["yes", "no"]}', 'yes'],
  ['{choices: "{{ [\'x\'] }}"}', 'x'],
  ['{choices: "{{ [\'x\'] }}"}', 'y', 'value of v must be one of: x, got: y'],
  ['{choices: [x], no_log: true}', 'hunter', 'value of v must be one of: x, got: another'],
  ['{type: list, choices: [x, y]}', '"x,z"', 'value of v must be one of: x, y, got: z'],
  [
    '{type: list, elements: bool}',
    '[on, 7]',
    "each item of 'v' must be true or false, and this int cannot be converted to one",
  ],
  ['{type: dict, options: {x: {required: true, aliases: [ex]}}}', '{ex: 1}'],
  [
    '{type: list, elements: dict, options: {x: {required: true}, w: {required: true}}}',
    '[{z: 1}]',
    'missing required arguments: w, x found in v',
    'v.z. Supported parameters include: w, x.',
  ],
  [
    '{type: dict, apply_defaults: true, options: {x: {required: true}}}',
    'null',
    'missing required arguments: x found in v',
  ],
  [inside('mutually_exclusive: [[x, y]]'), '{x: 1}'],
  [inside('mutually_exclusive: [[x, y]]'), '{x: 1, y: 1}', 'parameters are mutually exclusive: x|y found in v'],
  [inside('required_together: [[x, y]]'), '{}'],
  [inside('required_together: [[x, y]]'), '{x: 1}', 'parameters are required together: x, y found in v'],
  [inside('required_one_of: [[x, y]]'), '{}', 'one of the following is required: x, y found in v'],
  [inside('required_if: [[x, a, [y]]]'), '{x: b}'],
  [inside('required_if: [[x, a, [y]]]'), '{x: a}', 'x is a, which needs y found in v'],
  [inside('required_by: {x: y}'), '{x: a}', 'x needs y found in v'],
]

t.test('an argument spec takes what Ansible takes, and reports every fault', async t => {
  const tasks = CASES.map(
    ([option, value]) => `{validate_argument_spec: {argument_spec: {v: ${option}}}, vars: {v: ${value}}}`,
  )
  const { results } = await runOnHosts(
    onAll(`ignore_errors: true, tasks: [${tasks.join(',\n')}]`),
    {},
    { inventory: ['a,'] },
  )
  t.strictSame(
    results.map((result, at) => [...CASES[at].slice(0, 2), ...toJson(result.get('argument_errors') ?? [])]),
    CASES,
  )
  t.strictSame(toJson(results[2].get('argument_spec_data')), { v: { type: 'int', required: 'yes' } })
})
