// What Python plugins are given, and what becomes of their answers.
import t from 'tap'
import { ansibleEnv, skip, skipUnless } from '../../support/ansible.js'
import { contains, lacks } from '../../support/assertions.js'
import { onLocalhost, play } from '../../support/command.js'

/** Each plugin evaluates the Python that it is given. */
const files = {
  'action_plugins/act.py': `from ansible import template
from ansible.plugins.action import ActionBase
trust = getattr(template, 'trust_as_template', str)
class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        def render(name, **more):
            self._templar.available_variables = task_vars | more
            return self._templar.template(trust('{{ %s }}' % name))
        return eval(self._task.args['code'], dict(self=self, task=self._task, v=task_vars, render=render, trust=trust))`,
  'action_plugins/words.py': `from ansible.plugins.action import ActionBase
class ActionModule(ActionBase):
    supports_raw_params = True
    def run(self, tmp=None, task_vars=None): return self._task.args`,
  'library/respawns.py': `import sys
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.respawn import respawn_module
AnsibleModule({})
respawn_module(sys.executable)`,
  'lookup_plugins/look.py': `from ansible.plugins.lookup import LookupBase
class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        return [eval(terms[0], dict(self=self, v=variables, terms=terms))]`,
  'filter_plugins/filters.py': `import datetime, ipaddress, json, pathlib, jinja2
from ansible import template
def py(x, code): return eval(code)
@jinja2.pass_context
def in_context(context, code): return eval(code, dict(context=context))
def or_else(x, other): return other if isinstance(x, jinja2.Undefined) else x
or_else.accept_args_markers = True
class FilterModule:
    def filters(self): return {'py': py, 'in_context': in_context, 'or_else': or_else}`,
  'library/mod.py': `\ufefffrom ansible.module_utils.basic import AnsibleModule
module = AnsibleModule({'answer': {'type': 'dict'}, 'token': {'no_log': True}})
if not module.params['answer']: raise ValueError('refused ' + module.params['token'])
module.exit_json(**module.params['answer'])`,
  'library/oldest.py': '#!/usr/bin/python\n#<<INCLUDE_ANSIBLE_MODULE_COMMON>>\nAnsibleModule({}).exit_json(n=1)',
  'collections/ansible_collections/community/general/plugins/filter/all.py': `class FilterModule:
    def filters(self): return {'other': str, 'json_query': print}`,
  'roles/r/defaults/main.yml': 'size: 3',
  'roles/r/tasks/main.yml': `- name: own
  act: {code: 'dict(seen=[task.get_name(), task._role.get_default_vars(), task.tags, task.run_once, task.vars, task.register], place=task.get_path())'}
  tags: [x]
  run_once: true
  vars: {k: 1}
  register: in_role`,
  'vars.yml': `a: 1
b: '{{ a + 1 }}'
broken: '{{ nope }}'
partly: {bad: '{{ nope }}', good: 1}
looked: "{{ lookup('items', ['found']) }}"
costly: "{{ lookup('pipe', 'touch ran') }}"
data: !unsafe '{{ 6 * 7 }}'
mixed: '{{ looked }} {{ data }}'`,
}

const run = (tasks, options = {}) =>
  play(onLocalhost(`- include_vars: vars.yml${tasks}`), { files, env: ansibleEnv, ...options })

t.test('an action sees its task, and changes the inventory by its answer', { skip }, async t => {
  const { status, output } = await run(`
- include_role: {name: r}
- act: {code: "dict(add_host=dict(host_name='new', groups=['added'], host_vars=dict(name=v['data'])))"}
  register: added
- act: {code: "dict(own=render('b', a=5), mixed=render('mixed'), n=len(dict(v)))"}
  register: rendered
- act: {code: "self._execute_module('ping', dict(data='x'))['invocation']"}
  register: called
- act: {code: "dict(changed=True, diff=dict(prepared='UNASKED'))"}
  register: differs
- {words: two words chdir=here, register: worded}
- {act: {code: "dict(unreachable=True, msg='down')"}, register: down, ignore_unreachable: true}
- assert:
    that:
      - "in_role.seen == ['r : own', {'size': 3}, ['x'], true, {'k': 1}, 'in_role']"
      - in_role.place == playbook_dir ~ '/roles/r/tasks/main.yml:1'
      - added is changed and groups.added == ['new'] and hostvars.new.name == data
      - rendered.own | int == 6 and rendered.mixed == 'found ' ~ data
      - (playbook_dir ~ '/ran') is not exists
      - called.module_args.data == 'x'
      - differs.diff.prepared | lower == 'unasked'
      - worded._raw_params == 'two words' and worded.chdir == 'here'
      - lookup('look', 'terms[1]["good"]', partly) == 1
      - down is unreachable`)
  t.equal(status, 0, output)
  lacks(t, output, 'UNASKED')
})

t.test('a filter gets variables rendered, and fails only on what it reads', { skip }, async t => {
  const { status, output } = await run(`
- assert:
    that:
      - ("context['mixed']" | in_context) == 'found ' ~ data
      - ("context['query']('items', [context['data']])" | in_context) == [data]
      - ("context.environment.undefined(name='x')" | in_context | default('none')) == 'none'
      - 1 | community.general.other == '1' and [2] | community.general.json_query('[0]') == 2
      - nope | or_else(2) == 2 and nope | py('1') | default(3) == 3
      - "{'bad': nope, 'good': 1} | py('x[\\"good\\"]') == 1"
      - 0 | py('[pathlib.Path("/x"), ipaddress.ip_network("10.0.0.0/8"), datetime.time(1, 2)]') == ['/x', '10.0.0.0/8', '01:02:00']
      - (0 | py('datetime.timedelta(days=2)') | py('x * 2')).days == 4
- {debug: {msg: "{{ {'bad': nope} | py('json.dumps(x)') }}"}, register: dumped, ignore_errors: true}
- assert: {that: "dumped is failed and 'nope' in dumped.msg"}`)
  t.equal(status, 0, output)
})

t.test('a trusted template in an answer is rendered, and data is not', { skip: await skipUnless('2.20') }, async t => {
  const { status, output } = await run(`
- {respawns: {}, register: twice, ignore_errors: true}
- act: {code: "dict(ansible_facts=dict(first=trust('{' + '{ second }}'), second=2, kept=v['data'], both=v['mixed']))"}
- assert:
    that:
      - twice.msg is search('already been respawned')
      - first == 2 and kept == data and both == 'found ' ~ data
      - lookup('look', "(v['looked'], v['data'])") | list == ['found', data]
      - lookup('look', "self._templar.environment.from_string('{' + '{ n.k }}').render(n=dict(k='in'))") == 'in'`)
  t.equal(status, 0, output)
})

t.test("a module's answer is cleaned as Ansible cleans it", { skip }, async t => {
  const tasks = `
- {mod: {token: simsalabim}, register: crashed, ignore_errors: true}
- {oldest: {}, register: oldest}
- {mod: {answer: {results: {k: 1}, add_host: {host_name: x}, stdout: null}}, register: odd}
- {mod: {answer: {n: '{{ item }}'}, token: sesame}, loop: [1], register: looped}
- {mod: {answer: {changed: true, diff: {prepared: ASKED}}}, diff: true}
- {mod: {answer: {changed: true, diff: {prepared: hidden}}}, register: differs}
- assert:
    quiet: true
    that:
      - "'ValueError: refused ********' in crashed.msg"
      - oldest.n == 1 and 'invocation' not in oldest
      - odd.ansible_module_results.k == 1 and 'results' not in odd and 'add_host' not in odd and odd.stdout_lines == []
      - looped.results[0].invocation.module_args.answer.n == 1
      - looped.results[0].invocation.module_args.token == 'VALUE_SPECIFIED_IN_NO_LOG_PARAMETER'
      - differs.diff.prepared == 'hidden'`
  const { status, output } = await run(tasks, { args: ['-v'] })
  t.equal(status, 0, output)
  contains(t, output, '\nASKED')
  for (const text of ['hidden', 'module_args', 'sesame', 'simsalabim']) lacks(t, output, text)
})

t.test("Ansible's module runs where ours lacks a feature", { skip }, async t => {
  const tasks = `
- command: tar cf a.tar vars.yml
- file: {path: out, state: directory}
- unarchive: {src: a.tar, dest: '{{ playbook_dir }}/out', extra_opts: [--no-overwrite-dir]}
- assert: {that: "(playbook_dir ~ '/out/vars.yml') is file"}`
  const [withAnsible, without] = [await run(tasks), await run(tasks, { env: {} })]
  t.equal(withAnsible.status, 0, withAnsible.output)
  contains(t, without.output, "'--no-overwrite-dir' is not supported in extra_opts. Install Ansible")
})

t.test('the same holds for an argument, and within an action', { skip: await skipUnless('2.20') }, async t => {
  const { status, output } = await run(`
- {stat: {path: vars.yml, get_selinux_context: true}, register: direct}
- act: {code: "self._execute_module('stat', dict(path='vars.yml', get_selinux_context=True))"}
  register: within
- assert: {that: direct.stat.exists and within.stat.exists}`)
  t.equal(status, 0, output)
})
