import fs from 'node:fs'
import t from 'tap'
import { Registry } from '../../../src/module/registry.js'
import { ModuleRuntime } from '../../../src/module/runtime.js'
import { fromJson } from '../../../src/values/json.js'
import { matches } from '../../support/assertions.js'
import { project } from '../../support/lookup-context.js'

const script = body => `#!/bin/sh\n# WANT_JSON\n${body}\n`

function call({ plugins, around }, name, args = {}, checkMode = 'off') {
  return new ModuleRuntime(new Registry([plugins.findModule(name)])).invoke(name, fromJson(args), {
    ...around,
    checkMode,
  })
}

t.test('a WANT_JSON program', async t => {
  const here = project({
    'library/echo.sh': script(`touch ran; echo banner
printf '{"changed": true, "warnings": ["w"], "file": "%s", "mode": "%s", "got": %s}\\n' "$1" "$(ls -l "$1")" "$(cat "$1")"`),
    'library/echo.md': 'Its manual.',
    'role/library/sub/mute': script('echo out; echo err >&2; exit 3'),
    'library/crash': script('printf "Traceback (most recent call last):\\n  x\\nKeyError: 1\\n" >&2; exit 1'),
    'library/rc': script(`echo '{"rc": 2, "stdout": "a"}'`),
    'library/lost': '#!/nowhere/ruby\n# WANT_JSON',
  })
  matches(t, await call(here, 'echo', {}, 'lone'), { skipped: true })
  t.notOk(fs.existsSync(`${here.cwd}/ran`))

  const result = await call(here, 'ansible.legacy.echo', { all: ['é'], big: 2n ** 70n })
  matches(t, result, {
    changed: true,
    warnings: ['w'],
    got: { all: ['é'], big: 2n ** 70n, _ansible_check_mode: false },
  })
  matches(t, result.mode, /^-rw-------/)
  t.notOk(fs.existsSync(result.file), 'the arguments are removed')
  matches(t, await call(here, 'mute'), { failed: true, rc: 3, module_stdout: 'out\n', module_stderr: 'err\n' })
  matches(t, await call(here, 'crash'), { failed: true, msg: /ended with KeyError: 1/ })
  matches(t, await call(here, 'rc'), { failed: true, rc: 2, stdout_lines: ['a'] })
  matches(t, await call(here, 'lost'), { failed: true, msg: /Cannot run \/nowhere\/ruby/ })
  t.equal(here.plugins.findModule('nope'), undefined)
})

t.test("a JavaScript module imports 'trueup' from anywhere", async t => {
  const here = project({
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
  })
  matches(t, await call(here, 'double', { n: '2' }, 'lone'), { n: 4, check: true, changed: false })
  matches(t, await call(here, 'double', { m: 2 }), { failed: true, msg: /Unsupported parameters/ })
  matches(t, await call(here, 'bare', {}, 'lone'), { skipped: true })
  matches(t, await call(here, 'bare'), { failed: true, msg: /must return an object/ })
  matches(t, await call(here, 'empty'), { failed: true, msg: /empty.mjs is no module/ })
  matches(t, await call(here, 'broken'), { failed: true, msg: /Cannot load .*broken.mjs/ })
})

t.test('what cannot be run is refused by name', async t => {
  const files = {
    'library/classic.py': 'from ansible.module_utils.basic import AnsibleModule',
    'library/old.sh': '. "$1"',
    'action_plugins/act.py': '',
    'lookup_plugins/look.py': '',
  }
  const { plugins } = project(files, { env: { PATH: '/nowhere' } })
  t.throws(() => plugins.findModule('classic'), /'classic'.*Install ansible-core/)
  t.throws(() => plugins.findModule('old'), /'old'.*names no interpreter/)
  t.throws(() => plugins.findModule('act'), /'act' is a Python action plugin/)
  t.throws(() => plugins.refuse('lookup', 'look'), /'look' is a Python lookup plugin/)
})
