import t from 'tap'
import { ansibleEnv, skip } from '../support/ansible.js'
import { matches } from '../support/assertions.js'
import { folderWith, trueup } from '../support/command.js'

const TOOLS = 'collections/ansible_collections/acme/tools'
const cwd = folderWith({
  [`${TOOLS}/meta/runtime.yml`]: `
plugin_routing:
  modules: {old: {redirect: acme.tools.thing, deprecation: {warning_text: Use thing.}}, run: {redirect: ansible.builtin.command}}`,
  [`${TOOLS}/plugins/doc_fragments/login.py`]: `
class ModuleDocFragment:
    DOCUMENTATION = "options: {token: {description: Who you are., type: str}}"`,
  [`${TOOLS}/plugins/modules/thing.py`]: `
DOCUMENTATION = "{short_description: Keep a thing, extends_documentation_fragment: acme.tools.login, options: {}}"
EXAMPLES = "- acme.tools.thing:"
RETURN = "id: {description: Its number.}"
from ansible.module_utils.basic import AnsibleModule
raise SystemExit(1)`,
  [`${TOOLS}/plugins/modules/script.sh`]: '#!/bin/sh\n',
  [`${TOOLS}/plugins/modules/script.yml`]: 'DOCUMENTATION: {short_description: Described beside}',
  [`${TOOLS}/plugins/modules/broken.py`]: '#!/usr/bin/python\nDOCUMENTATION = "a: [b"',
})
const doc = (name, env = {}) => trueup(['doc', name, '--playbook-dir', '.'], { cwd, env })

t.test('without Ansible, a redirect to a module of ours is followed, and the rest say what to install', async t => {
  matches(t, await doc('acme.tools.run'), { exitCode: 0, stdout: /^## command\n/ })
  matches(t, await doc('ini_file'), { exitCode: 1, stderr: /ansible-galaxy collection install community.general/ })
})

t.test("it shows a page for Ansible's modules, with their fragments", { skip }, async t => {
  const { stdout, stderr } = await doc('acme.tools.old', ansibleEnv)
  t.strictSame(stdout.split('\n\n'), [
    '## acme.tools.thing',
    'Keep a thing.',
    `It is not one of trueup's own: ${cwd}/${TOOLS}/plugins/modules/thing.py`,
    'Also called: acme.tools.old.',
    'Arguments:',
    '- `token` (str): Who you are.',
    'Returns:',
    '- `id`: Its number.',
    '```yaml\n- acme.tools.thing:\n```',
  ])
  matches(t, stderr, /Deprecated: The module 'acme.tools.old'/)
  matches(t, await doc('apt', ansibleEnv), { stdout: /^## ansible.builtin.apt\n.*- `update_cache` \(bool/s })
  matches(t, await doc('acme.tools.script', ansibleEnv), { stdout: /\nDescribed beside\.\n/ })
  matches(t, await doc('acme.tools.broken', ansibleEnv), {
    exitCode: 1,
    stderr: /^\[ERROR\]: Cannot read the documentation of \S+broken.py/,
  })
})
