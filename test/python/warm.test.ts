import t from 'tap'
import { ansibleEnv, skip } from '../support/ansible.js'
import { matches } from '../support/assertions.js'
import { onLocalhost } from '../support/command.js'
import { runHere } from '../support/project.js'

const files = {
  'module_utils/early.py': `import os
WHO, PID, calls = os.environ.get('WHO'), os.getpid(), []
try:
    import extra
except ImportError:
    extra = None`,
  'library/probe.py': `import os
from ansible.module_utils import early
from ansible.module_utils.basic import AnsibleModule
early.calls.append(1)
with open('runs', 'a+') as runs:
    runs.write('x'); runs.seek(0); count = len(runs.read())
AnsibleModule({}).exit_json(who=early.WHO, warmed=early.PID, isForked=early.PID != os.getpid(), calls=len(early.calls),
                            runs=count, hasExtra=bool(early.extra))`,
  'site/.keep': '',
}

t.test('a warm parent shares its imports, and nothing that a fresh Python would not have', { skip }, async t => {
  const tasks = `
- probe:
- probe:
- {probe: {}, environment: {WHO: other}}
- copy: {dest: site/extra.py, content: ''}
- probe:`
  const playbook = onLocalhost(tasks, "environment: {PYTHONPATH: '{{ playbook_dir }}/site'}")
  const results = (await runHere(playbook, { files, env: ansibleEnv })).results.map(({ result }) => result)
  matches(t, results, [
    { who: null, isForked: true, calls: 1, runs: 1, hasExtra: false },
    { who: null, warmed: results[0].warmed, calls: 1, runs: 2 },
    { who: 'other', runs: 3 },
    { changed: true },
    { hasExtra: true, runs: 4 },
  ])
})
