import fs from 'node:fs'
import t from 'tap'
import { ansibleEnv, skip } from '../../support/ansible.js'
import { playOn, project } from '../../support/project.js'

const PROBE = `from ansible.module_utils.basic import AnsibleModule
import os, resource
module = AnsibleModule({})
limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
module.exit_json(msg=[limit, os.path.basename(os.path.dirname(module.tmpdir.rstrip('/'))), os.environ.get('VIA')])`

t.test('a Python module gets its limit, its temporary folder and the first fallback that exists', { skip }, async t => {
  const vars = {
    ansible_python_interpreter: 'auto',
    ansible_interpreter_python_fallback: ['no-such-python', '{{ playbook_dir }}/wrapper'],
  }
  const { run, at } = project({
    'library/probe.py': PROBE,
    wrapper: '#!/bin/sh\nVIA=wrapper exec python3 "$@"\n',
    'play.yml': [{ ...playOn('localhost', { probe: {} }), vars }],
  })
  fs.mkdirSync(at('scratch'))
  const env = { ...ansibleEnv, ANSIBLE_PYTHON_MODULE_RLIMIT_NOFILE: '200', ANSIBLE_REMOTE_TMP: at('scratch') }
  t.strictSame((await run(env)).shown, [[200, 'scratch', 'wrapper']])
})
