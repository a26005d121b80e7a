import fs from 'node:fs'
import t from 'tap'
import { matches } from '../../support/assertions.js'
import { onLocalhost } from '../../support/command.js'
import { runHere } from '../../support/project.js'

const script = body => `#!/bin/sh\n# WANT_JSON\n${body}\n`

async function resultsOf(files, ...tasks) {
  const run = await runHere(onLocalhost(tasks.map(task => `- {${task}, ignore_errors: true}`).join('\n')), { files })
  return run.results.map(({ result }) => result)
}

t.test('a WANT_JSON program', async t => {
  const files = {
    'library/echo.sh': script(`echo >> ran; echo banner
printf '{"changed": true, "warnings": ["w"], "file": "%s", "mode": "%s", "runs": %s, "got": %s}\\n' \\
  "$1" "$(ls -l "$1")" "$(wc -l < ran)" "$(cat "$1")"`),
    'library/echo.md': 'Its manual.',
    'library/sub/mute': script('echo out; echo err >&2; exit 3'),
    'library/crash': script('printf "Traceback (most recent call last):\\n  x\\nKeyError: 1\\n" >&2; exit 1'),
    'library/rc': script(`echo '{"rc": 2, "stdout": "a"}'`),
    'library/lost': '#!/nowhere/ruby\n# WANT_JSON',
  }
  const tasks = ['echo: {}, check_mode: true', `ansible.legacy.echo: {all: [é], big: ${2n ** 70n}}`]
  const results = await resultsOf(files, ...tasks, ...['mute', 'crash', 'rc', 'lost'].map(name => `${name}: {}`))
  matches(t, results, [
    { skipped: true },
    {
      changed: true,
      warnings: ['w'],
      runs: 1,
      mode: /^-rw-------/,
      got: { all: ['é'], big: 2n ** 70n, _ansible_check_mode: false },
    },
    { failed: true, rc: 3, module_stdout: 'out\n', module_stderr: 'err\n' },
    { failed: true, msg: /ended with KeyError: 1/ },
    { failed: true, rc: 2, stdout_lines: ['a'] },
    { failed: true, msg: /Cannot run \/nowhere\/ruby/ },
  ])
  t.notOk(fs.existsSync(results[1].file), 'the arguments are removed')
})

t.test("a JavaScript module imports 'trueup' from anywhere", async t => {
  const files = {
    'library/double.py': 'from ansible.module_utils.basic import AnsibleModule',
    'library/double.js': `
      import { defineModule } from 'trueup'
      export default defineModule({
        arguments: { n: { type: 'int', required: true } },
        supportsCheckMode: true,
        run: ({ n }, ctx) => ({ n: n * 2, check: ctx.checkMode }),
      })`,
    'library/bare.mjs': 'export default { run: () => undefined }',
    'library/empty.mjs': '',
    'library/broken.mjs': 'export default {',
  }
  const tasks = ["double: {n: '2'}, check_mode: true", 'double: {m: 2}', 'bare: {}, check_mode: true']
  matches(t, await resultsOf(files, ...tasks, 'bare: {}', 'empty: {}', 'broken: {}'), [
    { n: 4, check: true, changed: false },
    { failed: true, msg: /Unsupported parameters/ },
    { skipped: true },
    { failed: true, msg: /must return an object/ },
    { failed: true, msg: /empty.mjs is no module/ },
    { failed: true, msg: /Cannot load .*broken.mjs/ },
  ])
})

t.test('what cannot be run is refused by name, with what to install', async t => {
  const files = {
    'library/classic.py': 'from ansible.module_utils.basic import AnsibleModule',
    'library/old.sh': '. "$1"',
    'action_plugins/act.py': '',
    'lookup_plugins/look.py': '',
  }
  const tasks = '- classic:\n- old:\n- act:\n- debug: {msg: "{{ lookup(\'look\') }}"}\n- my.tools.thing:'
  matches(t, await runHere(onLocalhost(tasks), { files }), {
    status: 4,
    errors: [
      /'classic'.*needs ansible-core. Install it, as with 'pipx install/,
      /'old'.*names no interpreter/,
      /act.py needs ansible-core/,
      /look.py needs ansible-core/,
      /ansible-galaxy collection install my.tools/,
    ],
  })
})
