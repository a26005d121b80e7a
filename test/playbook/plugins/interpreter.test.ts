import t from 'tap'
import { ansibleEnv, asNewestPython, skip } from '../../support/ansible.js'
import { playOn, project, show } from '../../support/project.js'

t.test('a Python module runs under the chosen interpreter, which needs no Ansible', { skip }, async t => {
  const wrapper = name => `#!/bin/sh\nWHO=${name} PATH='${process.env.PATH}' exec python3 "$@"\n`
  const call = (vars = {}) => [{ who: {}, register: 'answer', vars }, show('answer.who')]
  const here = project({
    'library/who.py': `import os
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({}).exit_json(who=os.environ['WHO'])`,
    ...asNewestPython(wrapper('discovered'), 'bin'),
    'bin/setting': wrapper('setting'),
    'bin/variable': wrapper('variable'),
    'play.yml': [playOn('all', ...call(), ...call({ ansible_python_interpreter: '{{ playbook_dir }}/bin/variable' }))],
  })
  const shownUnder = async setting => {
    const env = { PATH: `${here.at('bin')}:${ansibleEnv.PATH}`, ANSIBLE_PYTHON_INTERPRETER: setting }
    return (await here.run(env, { inventory: ['a,'] })).shown
  }
  t.strictSame(await shownUnder('auto_silent'), ['discovered', 'variable'])
  t.strictSame(await shownUnder(here.at('bin/setting')), ['setting', 'variable'])
})
