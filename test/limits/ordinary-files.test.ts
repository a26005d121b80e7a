import fs from 'node:fs'
import t from 'tap'
import { encryptVault } from '../../src/playbook/vault.js'
import { readManifests } from '../../src/yaml/manifest.js'
import { matches } from '../support/assertions.js'
import { newNamespace, relay } from '../support/cluster.js'
import { folderWith, trueup } from '../support/command.js'

const TEXT = 'Привет 世界 😀'
const vault = text => encryptVault(Buffer.from(text), 'пароль')
const map = (name, value) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  a: ${value}\n`
const template = name =>
  `apiVersion: v1\nkind: Template\nmetadata: {name: a}\nparameters:\n- name: A\nobjects:\n- ${map(name, '${A}').replace(/\n(?=.)/g, '\n  ')}`

const PLAYBOOK = `
- hosts: сайт
  gather_facts: false
  vars_files: [vars.yml, vars.json, sealed.yml]
  module_defaults:
    group/k8s: {namespace: "{{ space }}"}
  roles: [part]
  tasks:
    - set_fact: pair="${TEXT}"
    - k8s: {src: manifest.yml}
    - k8s: {template: manifest.yml.j2}
    - openshift_process: {src: template.yml, parameter_file: "{{ playbook_dir }}/okd.env", state: present, namespace_target: "{{ space }}"}
    - oc_process: {src: oc.yml, param_file: oc.env, namespace: "{{ space }}"}
    - copy:
        dest: "{{ playbook_dir }}/seen.json"
        content: >-
          {{ [pair, from_yaml, folded, inline, from_json, sealed, from_host, from_group, from_folder, from_role, extra,
              hostvars.other.from_host, lookup('ini', 'a', section='s', file='a.ini'), lookup('template', 'a.j2') | trim,
              lookup('csvfile', 'a file=a.csv delimiter=,')] | to_json }}
`

const FILES = {
  'play.yml': PLAYBOOK,
  'ansible.cfg': '[defaults]\nroles_path = my roles\n',
  hosts: `[сайт]\nузел ansible_connection=local from_host="${TEXT}"\n[сайт:vars]\nfrom_group=${TEXT}\n`,
  'hosts.yml': `all:\n  hosts:\n    other:\n      from_host: ${TEXT}\n`,
  limit: 'узел\n',
  'group_vars/сайт.yml': `from_folder: ${TEXT}\n`,
  'my roles/part/defaults/main.yml': `from_role: ${TEXT}\n`,
  'vars.yml': `from_yaml: ${TEXT}\nfolded: "${TEXT.replace(' ', '\n  ')}"\ninline: !vault |\n${vault(TEXT).replace(/^(?=.)/gm, '  ')}`,
  'vars.json': `{\n"from_json": "${TEXT}"\n}\n`,
  'extra.yml': `extra: ${TEXT}\n`,
  'sealed.yml': vault(`\ufeffsealed: ${TEXT}\r\n`),
  password: 'пароль\n',
  'a.ini': `[s]\na = ${TEXT}\n`,
  'a.csv': `a,${TEXT}\n`,
  'a.j2': '{% if true %}\n{{ extra }}\n{% endif %}\n',
  'manifest.yml': `${map('first', TEXT)}---\n${map('second', TEXT)}`,
  'manifest.yml.j2': map('rendered', '{{ extra }}'),
  'template.yml': template('processed'),
  'oc.yml': template('reconciled'),
  'okd.env': `A=${TEXT}\n`,
  'oc.env': `A=${TEXT}\n`,
}

const isYaml = name => /\.yml(\.j2)?$/.test(name) && name !== 'sealed.yml'
const FORMS = {
  'as written': text => text,
  'with CRLF': text => text.replaceAll('\n', '\r\n'),
  'with a byte order mark': text => `\ufeff${text}`,
  // In a CSV file they are part of the field.
  'with trailing spaces': (text, name) => (name === 'a.csv' ? text : text.replaceAll('\n', '  \n')),
  'with no final newline': text => text.trimEnd(),
  'with empty documents': (text, name) => (isYaml(name) ? `---\n# none\n---\n${text}---\n...\n` : `${text}\n\n`),
}

for (const [form, save] of Object.entries(FORMS)) {
  t.test(`every kind of file, ${form}, in a path with spaces`, async t => {
    const ns = await newNamespace()
    const saved = Object.entries(FILES).map(([name, text]) => [`мои файлы #1/${name}`, save(text, name)])
    const cwd = `${folderWith(Object.fromEntries(saved))}/мои файлы #1`
    const flags = '-i hosts -i hosts.yml -l @limit -e @extra.yml --vault-password-file password'.split(' ')
    const run = await trueup(['play', `${cwd}/play.yml`, ...flags, '-e', `space=${ns.name}`], {
      cwd,
      env: { KUBECONFIG: relay.kubeconfig },
    })
    if (!t.strictSame([run.exitCode, run.stderr], [0, ''], 'it runs', { output: run.all })) return
    t.strictSame(JSON.parse(fs.readFileSync(`${cwd}/seen.json`, 'utf8')), Array(15).fill(TEXT))
    for (const name of ['first', 'second', 'rendered', 'processed', 'reconciled'])
      t.strictSame((await ns.get('configmaps', name)).data, { a: TEXT }, name)
  })
}

t.test('JSON arguments, in a file or on standard input', async t => {
  const input = `\ufeff{  \r\n"data": "${TEXT}"  \r\n}\r\n\r\n`
  const file = `${folderWith({ 'мои args.JSON': input })}/мои args.JSON`
  for (const run of [await trueup(['module', 'ping', file]), await trueup(['module', 'ping'], { input })])
    matches(t, JSON.parse(run.stdout), { ping: TEXT })
})

t.test('a file in another encoding is refused by name', async t => {
  const cwd = folderWith({ 'play.yml': Buffer.from('- hosts: café\n', 'latin1') })
  matches(t, await trueup(['play', 'play.yml'], { cwd }), {
    exitCode: 1,
    stderr: /play.yml: it is not UTF-8. Save it as/,
  })
})

t.test('a no-break space that breaks the YAML is named', async t => {
  for (const text of ['a: 1\nb:\u00a02\nc: 3\n', 'a:\u00a01\nb: 2\n'])
    t.throws(() => readManifests(text, 'a.yml'), /no-break space/)
})
