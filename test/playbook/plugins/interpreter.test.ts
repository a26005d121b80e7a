import t from 'tap'
import which from 'which'
import { playOn, project, show } from '../../support/project.js'

const python = which.sync('python3', { nothrow: true })

t.test('a Python module runs under the chosen interpreter, which needs no Ansible', { skip: !python }, async t => {
  const wrapper = (name, more = '') => `#!/bin/sh\nWHO=${name} ${more} exec '${python}' "$@"\n`
  const call = (vars = {}) => [{ who: {}, register: 'answer', vars }, show('answer.who')]
  const here = project({
    'site/ansible/__init__.py': '',
    'site/ansible/release.py': '',
    'site/ansible/module_utils/__init__.py': '',
    'site/ansible/module_utils/answer.py': 'import json, os\nprint(json.dumps({"who": os.environ["WHO"]}))',
    'library/who.py': 'import ansible.module_utils.answer',
    'bin/python3': wrapper('path', 'PYTHONPATH="$HOME/site"'),
    'bin/setting': wrapper('setting'),
    'bin/variable': wrapper('variable'),
    'play.yml': [playOn('all', ...call(), ...call({ ansible_python_interpreter: '{{ playbook_dir }}/bin/variable' }))],
  })
  const shownUnder = async setting => {
    const env = { PATH: `${here.at('bin')}:${process.env.PATH}`, ANSIBLE_PYTHON_INTERPRETER: setting }
    return (await here.run(env, { inventory: ['a,'] })).shown
  }
  t.strictSame(await shownUnder('auto_silent'), ['path', 'variable'])
  t.strictSame(await shownUnder(here.at('bin/setting')), ['setting', 'variable'])
})
