// A real sshd on loopback, with keys, config and known_hosts of its own.
// Under root it has a private mount namespace, with more users, and the machine's own accounts stay as they are.
import { execFileSync, spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import os from 'node:os'
import path from 'node:path'
import { quote } from 'shlex'
import which from 'which'
import { eventually, folderWith, standIns } from '../support/command.js'

const folders = [process.env.TRUEUP_TEST_SSH, ...process.env.PATH.split(path.delimiter), '/usr/sbin']
const realPath = folders.filter(each => each && each !== standIns).join(path.delimiter)
/** The real one of OpenSSH's programs, or rsync. */
export const program = name => which.sync(name, { path: realPath, nothrow: true })

const isRoot = process.getuid() === 0
/** Where Debian's package of sudo is unpacked. */
const sudo = process.env.TRUEUP_TEST_SUDO

/** For a test's options: `t.test(name, { skip }, ...)`. */
export const skip =
  (!program('sshd') && 'needs sshd: put it on PATH, or set TRUEUP_TEST_SSH to its folder') ||
  (isRoot && spawnSync('unshare', ['-m', 'true']).status !== 0 && 'root needs a private mount namespace for sshd')
/** For a test that needs USERS, passwords or su. */
export const skipUsers = skip || (!isRoot && 'needs root, to make users in a private mount namespace')
export const skipSudo =
  skipUsers || (!fs.existsSync(`${sudo}/usr/bin/sudo`) && "needs Debian's sudo, unpacked in TRUEUP_TEST_SUDO")

/** ann's sudo asks for her password, and bob's does not. tim's is as ann's, with requiretty. eve has none. */
const USERS = ['ann', 'bob', 'tim', 'eve']
const SUDOERS = `Defaults !fqdn, !syslog
Defaults:tim requiretty
root, ann, tim ALL=(ALL:ALL) ALL
bob ALL=(ALL:ALL) NOPASSWD: ALL
`
export const passwordOf = user => `canary '$of ${user}`

/** `settings` are more lines of sshd_config. Call `stop` at the end. */
export async function startSshd(settings = '') {
  const folder = folderWith()
  const file = name => path.join(folder, name)
  const user = os.userInfo().username
  const port = await freePort()
  for (const name of ['key', 'host_key'])
    execFileSync(program('ssh-keygen'), ['-q', '-t', 'ed25519', '-N', '', '-f', file(name)])
  fs.chmodSync(folder, 0o755)
  for (const name of ['bin', `home/${user}`]) fs.mkdirSync(file(name), { recursive: true })
  const server = `${settings}
ListenAddress 127.0.0.1:${port}
HostKey ${file('host_key')}
AuthorizedKeysFile ${file('key.pub')}
PermitOpen 127.0.0.1:${port}
PermitUserRC no
StrictModes no
PermitRootLogin yes
PidFile none
LogLevel VERBOSE
MaxStartups 200
Subsystem sftp internal-sftp
${isRoot ? '' : `PasswordAuthentication no\nSetEnv HOME=${file(`home/${user}`)}`}
${isKnown('PerSourcePenalties no', file('host_key')) ? 'PerSourcePenalties no' : ''}
`
  // Every name leads to this server.
  const client = `HostName 127.0.0.1
Port ${port}
IdentityFile ${file('key')}
UserKnownHostsFile ${file('known_hosts')}
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
UpdateHostKeys no
KexAlgorithms curve25519-sha256
`
  fs.writeFileSync(file('sshd_config'), server)
  fs.writeFileSync(file('ssh_config'), client)
  fs.writeFileSync(file('known_hosts'), `[127.0.0.1]:${port} ${fs.readFileSync(file('host_key.pub'), 'utf8')}`)
  fs.writeFileSync(file('log'), '')
  for (const name of ['ssh', 'scp', 'sftp']) {
    const script = `#!/bin/sh\nexec ${quote(program(name))} -F ${quote(file('ssh_config'))} "$@"\n`
    fs.writeFileSync(file(`bin/${name}`), script, { mode: 0o755 })
  }
  if (program('rsync')) fs.symlinkSync(program('rsync'), file('bin/rsync'))

  const line = `exec ${quote(program('sshd'))} -D -f "$PWD/sshd_config" -E "$PWD/log"`
  const words = isRoot ? ['unshare', '-m', 'sh', '-ec', `${privateAccounts()}\n${line}`] : ['sh', '-c', line]
  const env = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' }
  const child = spawn(words[0], words.slice(1), { cwd: folder, env, stdio: ['ignore', 'ignore', 'inherit'] })
  const exited = once(child, 'exit')
  const log = () => fs.readFileSync(file('log'), 'utf8')
  const isOver = () => child.exitCode !== null || child.signalCode !== null
  const sessions = () => (isOver() ? [] : descendantsOf(child.pid).filter(({ name }) => name.includes('sshd')))
  const signal = name => sessions().forEach(({ pid }) => spawnSync('kill', [`-${name}`, String(pid)]))
  const kill = () => [signal('KILL'), child.kill()]
  process.on('exit', kill)
  await eventually(() => log().includes('Server listening') || isOver(), 'sshd listens')
  if (isOver()) throw new Error(`sshd did not start. ${log()}`)

  const vars = {
    ansible_host: '127.0.0.1',
    ansible_port: port,
    ansible_ssh_executable: file('bin/ssh'),
    ansible_scp_executable: file('bin/scp'),
    ansible_sftp_executable: file('bin/sftp'),
    ansible_control_path_dir: file('cp'),
  }
  return {
    port,
    user,
    /** `key`, `known_hosts`, `ssh_config`, and `bin`, whose ssh, scp and sftp read that config alone. */
    file,
    homeOf: (name = user) => file(`home/${name}`),
    vars,
    /** The text of an inventory, from each host's own variables. */
    inventory: (hosts = { far: {} }) => JSON.stringify({ all: { hosts, vars } }),
    log,
    logins: () => log().match(/^Accepted \S+ for /gm)?.length ?? 0,
    /** A shared connection has one login and many of these. */
    commands: () => log().match(/^Starting session/gm)?.length ?? 0,
    /** Signals the server's end of each connection: KILL breaks it, and STOP leaves it half open. */
    signal,
    /** Under root, the words that run a command among the server's users. */
    enter: ['nsenter', `--mount=/proc/${child.pid}/ns/mnt`],
    async stop() {
      process.off('exit', kill)
      kill()
      await exited
    },
  }
}

/** Lines of sh, for a new mount namespace. What is written in /etc, /usr and /var stays in it. */
function privateAccounts() {
  const passwords = ['root', ...USERS].map(name => `${name}:${passwordOf(name)}`).join('\n')
  const installSudo = `cp -R ${quote(sudo ?? '')}/usr ${quote(sudo ?? '')}/etc /
chmod 4755 /usr/bin/sudo
printf %s ${quote(SUDOERS)} >/etc/sudoers`
  return `mkdir layers
mount -t tmpfs tmpfs layers
for each in etc usr var; do
  mkdir layers/$each layers/$each-work
  mount -t overlay -o lowerdir=/$each,upperdir=$PWD/layers/$each,workdir=$PWD/layers/$each-work overlay /$each
done
mount -t tmpfs -o mode=755 tmpfs /run
mkdir -p /run/sshd /var/empty
printf '%s\\n' root:x:0:0::$PWD/home/root:/bin/bash sshd:x:990:990::/var/empty:/bin/false >/etc/passwd
echo nobody:x:65534:65534::/nonexistent:/bin/false >>/etc/passwd
id=2000
for each in ${USERS.join(' ')}; do
  id=$((id + 1))
  echo $each:x:$id:$id::$PWD/home/$each:/bin/bash >>/etc/passwd
  echo $each:x:$id: >>/etc/group
  install -d -o $id -g $id home/$each
done
sed 's/:.*/:*:1::::::/' /etc/passwd >/etc/shadow
echo ${quote(passwords)} | chpasswd -c SHA512
${skipSudo ? '' : installSudo}
# A wrong password would cost seconds.
sed -i 's/pam_unix.so/& nodelay/' /etc/pam.d/common-auth || true`
}

const isKnown = (setting, hostKey) =>
  !/Bad configuration/.test(spawnSync(program('sshd'), ['-tf', '/dev/null', '-h', hostKey, '-o', setting]).stderr)

async function freePort() {
  const server = net.createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  const { port } = server.address()
  await once(server.close(), 'close')
  return port
}

function descendantsOf(root) {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,comm='], { encoding: 'utf8' }).trim().split('\n')
  const all = lines.map(line => line.trim().split(/\s+/)).map(([pid, parent, name]) => ({ pid, parent, name }))
  const below = pid => all.filter(({ parent }) => parent === pid).flatMap(each => [each, ...below(each.pid)])
  return below(String(root))
}
