// A project with three hosts on the tests' sshd.
import fs from 'node:fs'
import path from 'node:path'
import { play } from '../../../src/api/play.js'
import { ansibleEnv } from '../../support/ansible.js'
import { cleanEnv, folderWith } from '../../support/command.js'

const HOSTS = ['a', 'b', 'c']

const FILES = {
  'ansible.cfg': '[defaults]\ninventory = hosts.json\ngathering = explicit\n[ssh_connection]\npipelining = true\n',
  'templates/host.j2': 'I am {{ inventory_hostname }}.\n',
  'files/parts/1': 'one\n',
  'files/parts/2': 'two\n',
  'files/say.sh': '#!/bin/sh\necho "$1"\n',
  'files/shutdown-stand-in': '#!/bin/sh\necho booted > "$1"\n',
  'library/write': `#!/bin/sh
. "$1"
printf '%s %s\\n' "$text" "$WORD" > "$path"
test -n "$SSH_CONNECTION" && echo '{"changed": true, "over_ssh": true}'
`,
  'library/echo_json': '#!/bin/sh\n# WANT_JSON\ncat "$1"\n',
  ...Object.fromEntries(HOSTS.map(host => [`hosts/${host}/old`, 'old\n'])),
}

/** Each host has its own `dir`. The server refuses those that the variable `gone` lists. */
export function siteOn(sshd, files) {
  const cwd = folderWith({ ...FILES, ...files })
  const user = host => `{{ 'ghost' if '${host}' in gone | default([]) else '${sshd.user}' }}`
  const hosts = HOSTS.map(host => [host, { dir: `${cwd}/hosts/${host}`, ansible_user: user(host) }])
  fs.writeFileSync(path.join(cwd, 'hosts.json'), sshd.inventory(Object.fromEntries(hosts)))
  // Other users work here too.
  fs.chmodSync(cwd, 0o755)
  for (const host of HOSTS) fs.chmodSync(path.join(cwd, 'hosts', host), 0o777)
  const env = {
    ...ansibleEnv,
    PATH: `${sshd.file('bin')}:${ansibleEnv.PATH}`,
    RSYNC: sshd.file('bin/rsync'),
    SSH_CONNECTION: '',
  }
  return { cwd, env }
}

/** Runs one of its playbooks in this process. */
export async function playIn({ cwd, env }, name, options = {}) {
  const results = []
  let all = ''
  const { status } = await play([path.join(cwd, name)], {
    ...options,
    env: { ...cleanEnv, ...env, ANSIBLE_CONFIG: cwd },
    output: { write: text => (all += text) },
    onEvent: event => event.event === 'result' && results.push(event),
  })
  return { exitCode: status, all, results }
}

/** The mode and the text of what lies under hosts/, less the files that are as they began. */
export function filesLeft(cwd) {
  const top = path.join(cwd, 'hosts')
  const describe = name => {
    const stats = fs.statSync(path.join(top, name))
    return `${(stats.mode & 0o777).toString(8)} ${stats.isFile() ? fs.readFileSync(path.join(top, name), 'utf8') : '/'}`
  }
  const names = fs.readdirSync(top, { recursive: true }).filter(name => !HOSTS.includes(name))
  const all = names.sort().map(name => [name, describe(name)])
  return Object.fromEntries(all.filter(([name, text]) => !/^.\/old$/.test(name) || text !== '644 old\n'))
}
