import t from 'tap'
import { contains } from '../../support/assertions.js'
import { onLocalhost, play, trueup } from '../../support/command.js'
import { direct, serve } from '../../support/servers/web.js'

const ANSWER = '{"version": 2.0, "ports": {"8080": [1.0], "443": 1}}'

t.test('results keep floats and the order of keys, wherever the JSON comes from', async t => {
  const json = { 'Content-Type': 'application/json' }
  const { url } = await serve({ '/': [200, json, ANSWER], '/lone': [500, json, '3.0'] })
  const files = { 'library/answer': `#!/bin/sh\necho '${ANSWER}'`, 'facts/app.fact': ANSWER, 'facts/7.fact': '1.0' }
  const tasks = `
- {answer: {}, register: own}
- {uri: {url: '${url}'}, register: web}
- {uri: {url: '${url}/lone'}, register: lone, ignore_errors: true}
- gather_facts: {fact_path: facts, gather_subset: local}
- file: {path: old, state: touch, modification_time: '202001010000.00'}
- {stat: {path: old, get_mime: false, get_attributes: false}, register: old}
- assert: {that: "{'version': item.version, 'ports': item.ports} | to_json == expected"}
  loop: ['{{ own }}', '{{ web.json }}', '{{ ansible_local.app }}']
  vars: {expected: !unsafe '${ANSWER}'}
- assert: {that: [lone.json is float, "ansible_local['7'] is float", old.stat.mtime is float]}`
  const { status, output } = await play(onLocalhost(tasks), { files, env: direct })
  t.equal(status, 0, output)
  const { stdout } = await trueup(['module', 'uri'], { input: JSON.stringify({ url }), env: direct })
  contains(t, stdout, ANSWER.replaceAll(' ', ''))
})

t.test(
  'variables and settings choose the shell and the interpreter, and each form of arguments arrives whole',
  async t => {
    const files = {
      'ansible.cfg': '[defaults]\nexecutable = ./from-setting -l\n',
      'from-setting': '#!/bin/sh\nprintf setting',
      'from-variable': '#!/bin/sh\nprintf variable',
      'library/old': '#!/nowhere/odd\n. "$1"\nprintf %s "$text" > got\necho {}\necho more',
      'library/inline': '#!/bin/sh\ncat <<\'END\'\n{"got": <<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>}\nEND',
    }
    const tasks = `
- {shell: 'true', register: a}
- {shell: 'true', register: b, vars: {ansible_shell_executable: ./from-variable}}
- shell: |
    executable=/bin/sh
    printf own
  register: c
- {old: {text: '{{ text }}'}, vars: {ansible_odd_interpreter: /bin/sh}}
- {inline: {text: '{{ text }}'}, register: d}
- {raw: printf %s. a warn=no chdir=/none creates=/ removes=/none stdin=b executable=/bin/sh, register: e}
- {command: 'printf %s. a warn={{ omit }}', register: f}
- assert:
    that:
      - e.stdout == 'a.' and f.stdout == 'a.'
      - "[a.stdout, b.stdout, c.stdout, c.cmd.split('\\n')] == ['setting', 'variable', 'own', ['printf own', '']]"
      - lookup('file', 'got') == text and d.got.text == text`
    const { status, output } = await play(onLocalhost(tasks, `vars: {text: "é $(id) $& 'a' \\"b\\""}`), { files })
    t.equal(status, 0, output)
    contains(t, output, 'printed more after its JSON object: more')
  },
)
