// The workloads over SSH. Every host is the tests' sshd, with a login, a connection and a folder of its own.
import fs from 'node:fs'
import path from 'node:path'

const TASKS = [
  n => ({ file: { path: `{{ top }}/folder-${n}`, state: 'directory', mode: '0755' } }),
  n => ({ copy: { content: `setting ${n}\n`, dest: `{{ top }}/copy-${n}`, mode: '0644' } }),
  n => ({ template: { src: 'unit.j2', dest: `{{ top }}/unit-${n}`, mode: '0644' } }),
  n => ({ command: `test -d {{ top }}/folder-${n - 3}`, changed_when: false }),
]

let started

/** Loaded only on demand: the tests' code changes PATH. */
export async function startHosts() {
  const { skip, startSshd } = await import('../../test/remote/sshd.js')
  if (skip) throw new Error(`The rows over SSH cannot run. Each ${skip}.`)
  started = await startSshd()
  return started
}

/** The arguments that both tools take. */
export function hostsPlay(hosts, count, { folder, write }) {
  fs.writeFileSync(path.join(folder, 'unit.j2'), '[Unit]\nDescription={{ inventory_hostname | upper }}\n')
  const names = Array.from({ length: hosts }, (_, n) => `host${n}`)
  const own = name => ({ top: path.join(folder, name), ansible_control_path: `%(directory)s/${name}` })
  const vars = { ...started.vars, ansible_pipelining: true, ansible_python_interpreter: '/usr/bin/python3' }
  const inventory = { all: { vars, hosts: Object.fromEntries(names.map(name => [name, own(name)])) } }
  const tasks = Array.from({ length: count }, (_, n) => TASKS[n % TASKS.length](n))
  const play = [{ hosts: 'all', gather_facts: false, tasks }]
  return ['-i', write('hosts.yml', inventory), '--forks', String(Math.min(hosts, 20)), write('play.yml', play)]
}
