// A host's Python may be far older than Ansible's own. TRUEUP_TEST_PYTHON names the oldest that this Ansible supports.
import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import { ansibleEnv, skip } from '../support/ansible.js'
import { matches } from '../support/assertions.js'
import { playOn, project, show } from '../support/project.js'

t.test("modules run, and crash with a line, under a host's own Python", { skip }, async t => {
  const probe = 'import sys; print(sys.executable); print(sys.hexversion)'
  const { stdout } = await execa(process.env.TRUEUP_TEST_PYTHON ?? 'python3', ['-c', probe])
  const [python, version] = stdout.split('\n')
  const here = project({
    'library/version.py': `import sys
from ansible.module_utils.basic import AnsibleModule
def main():
    module = AnsibleModule({'divisor': {'type': 'int'}})
    module.exit_json(version=sys.hexversion // module.params['divisor'])
if __name__ == '__main__':
    main()`,
    'play.yml': [
      {
        ...playOn(
          'localhost',
          { version: { divisor: 1 }, register: 'answer' },
          show('answer.version'),
          { 'community.general.ini_file': { path: '{{ playbook_dir }}/a.ini', section: 's', option: 'k', value: 'é' } },
          { version: { divisor: 0 } },
        ),
        vars: { ansible_python_interpreter: python },
      },
    ],
  })
  const { status, shown } = await here.run(ansibleEnv)
  t.strictSame([status, shown[0]], [2, Number(version)])
  t.equal(fs.readFileSync(here.at('a.ini'), 'utf8').trim(), '[s]\nk = é')
  matches(t, shown.at(-1), /ZeroDivisionError/)
  matches(t, shown.at(-1), /version\.py\D+5\b/)
})
