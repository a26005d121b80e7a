import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { Installs } from '../../src/python/install.js'
import { folderWith, onLocalhost } from '../support/command.js'
import { runHere } from '../support/project.js'

/** A Python that notes its start, and can import an `ansible` of this version. */
const python = (name, version) => ({
  [`${name}/python3`]: `#!/bin/sh\necho ${name} >> "$HOME/started"\nPYTHONPATH="$HOME/${name}:$HOME/later" PATH='${process.env.PATH}' exec python3 "$@"\n`,
  [`${name}/ansible/__init__.py`]: '',
  [`${name}/ansible/release.py`]: `__version__ = '${version}'`,
})
const home = folderWith({ ...python('venv', '2.18.1'), ...python('old', '2.9.27'), ...python('plain', '2.20.0') })

function installsWith(...commands) {
  const folders = commands.map(text => folderWith({ 'ansible-playbook': text }))
  return new Installs({ HOME: home, PATH: [...folders, `${home}/plain`].join(path.delimiter) })
}

t.test('the Python of ansible-playbook comes before python3, however the command names it', async t => {
  const venv = `${home}/venv/python3`
  const forms = [
    `#!${venv}\n`,
    `#!${venv} -s\r\n`,
    `#!/bin/sh\n'''exec' "${venv}" "$0" "$@"\n' '''\n`,
    `#!/bin/sh\necho "  python version = 3.12.1 (main, Jan 1) [GCC 12] (${venv})"\n`,
  ]
  for (const form of forms) t.equal(installsWith(form).first.version, '2.18.1', form)
  t.equal(installsWith('#!/usr/bin/env node\n', forms[0]).first.version, '2.18.1', 'a link to trueup is passed by')
  t.equal(installsWith().first.version, '2.20.0')
})

t.test('ansible_python_interpreter comes first, unless it has no Ansible or one that is too old', async t => {
  const versionWith = interpreter => {
    const installs = installsWith()
    installs.prefer(interpreter)
    return installs.first.version
  }
  const chosen = [`${home}/venv/python3`, `${home}/old/python3`, '/nowhere/python', 'auto_silent']
  t.strictSame(chosen.map(versionWith), ['2.18.1', '2.20.0', '2.20.0', '2.20.0'])
})

t.test('a play that needs no Python starts none', async t => {
  const tasks = `
- command: 'true'
- k8s_info: {kind: Pod}
  when: false
- debug: {msg: "{{ [{'a': 1}] | community.general.json_query('[].a') }} {{ lookup('env', 'HOME') }}"}
- include_role: {name: r}`
  const files = { 'roles/r/tasks/main.yml': '- ping:' }
  const env = { HOME: home, PATH: `${home}/plain:${process.env.PATH}` }
  fs.rmSync(`${home}/started`, { force: true })
  const run = await runHere(onLocalhost(tasks, 'collections: [kubernetes.core, my.tools]'), { files, env })
  t.strictSame([run.status, fs.existsSync(`${home}/started`)], [0, false])
  await runHere(onLocalhost('- my.tools.thing:'), { env })
  t.equal(fs.readFileSync(`${home}/started`, 'utf8'), 'plain\n', 'one that does asks once')
})

t.test('Python starts early for a filter that a file names, and runs nothing of it until a task does', async t => {
  const filter = `import os
open(os.environ['HOME'] + '/started', 'a').write('imported\\n')
class FilterModule:
    def filters(self):
        return {'shout': self.shout}
    def shout(self, text):
        import late
        return text + late.MARK`
  const startsOf = async tasks => {
    fs.rmSync(`${home}/started`, { force: true })
    const env = { HOME: home, PATH: `${home}/plain:${process.env.PATH}` }
    const files = { 'filter_plugins/shout.py': filter }
    const { status } = await runHere(onLocalhost(tasks), { files, env })
    return [status, fs.existsSync(`${home}/started`) ? fs.readFileSync(`${home}/started`, 'utf8') : '']
  }
  const awaitWorker = `- wait_for: {path: ${home}/started, search_regex: 'plain\\nplain', timeout: 60}`
  const use = `- assert: {that: "'a' | shout == 'a!'"}`
  const install = `- shell: mkdir ${home}/later && echo "MARK = '!'" > ${home}/later/late.py`

  t.strictSame(await startsOf(`- shell: echo {{ 'a' | upper }} | cat`), [0, ''], 'none for one that no file names')
  t.strictSame(await startsOf(`${awaitWorker}\n${use}\n  when: false`), [0, 'plain\nplain\n'])
  const [status, starts] = await startsOf(`${awaitWorker}\n${install}\n${use}`)
  t.strictSame([status, starts.includes('imported')], [0, true], 'it finds a library that was installed since')
})
