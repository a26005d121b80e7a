import t from 'tap'
import { extraVarsOf } from '../../src/operator/extra-vars.js'
import { toJson } from '../../src/values/json.js'
import { dictOf } from '../../src/values/value.js'

const WATCH = { group: 'my-lab.example', kind: 'Probe', vars: new Map(), snakeCaseParameters: true, markUnsafe: true }
const metadata = { name: 'one', namespace: 'shop' }

function varsOf(spec, watch = {}, isFinalizing = false) {
  const warnings = []
  const warn = message => warnings.push(message)
  const vars = extraVarsOf({ ...WATCH, ...watch }, { metadata, spec }, isFinalizing, text => `<${text}>`, warn)
  return { vars: toJson(vars), warnings }
}

t.test('keys are renamed at every depth, and the resource is also given as it is', async t => {
  const spec = { podSize: 'bigOne', sideCars: [{ imageName: 'x' }] }
  t.strictSame(varsOf(spec).vars, {
    pod_size: 'bigOne',
    side_cars: [{ image_name: 'x' }],
    ansible_operator_meta: metadata,
    _my_lab_example_probe: { metadata, spec },
    _my_lab_example_probe_spec: spec,
  })
  t.strictSame(varsOf(spec, { snakeCaseParameters: false }).vars.sideCars, spec.sideCars)
  t.strictSame(varsOf(undefined, { group: '', kind: 'Secret' }).vars.__secret_spec, {})
  t.equal(varsOf(spec, { markUnsafe: false }).vars.pod_size, '<bigOne>')
})

t.test("the entry's variables beat the spec, and the finalizer's beat those", async t => {
  const watch = { vars: dictOf({ a: 2, b: 2 }), finalizer: { vars: dictOf({ b: 3 }) } }
  const spec = { a: 1, b: 1, ansibleOperatorMeta: { namespace: 'other' } }
  const [usual, last] = [false, true].map(isFinalizing => varsOf(spec, watch, isFinalizing).vars)
  t.strictSame([usual.a, usual.b, last.a, last.b, usual.ansible_operator_meta], [2, 2, 2, 3, metadata])
})

t.test('no key of a spec chooses a program, a connection or the place of files', async t => {
  const keys = `ansiblePythonInterpreter ansible_connection ansible-host ansibleBecome ansible_become_exe
    ansible_shell_executable ansible_ssh_common_args ansible_interpreter_python_fallback ansible_kubectl_extra_args
    ansible_async_dir ansible_facts_modules ansible_search_path playbookDir role_path hostvars`.split(/\s+/)
  const { vars, warnings } = varsOf(Object.fromEntries([...keys, 'ansibleImage'].map(key => [key, 'x'])))
  t.strictSame(
    Object.keys(vars).filter(name => !name.startsWith('_')),
    ['ansible_image', 'ansible_operator_meta'],
  )
  t.equal(warnings.length, keys.length)
})
