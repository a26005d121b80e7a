import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import which from 'which'
import { localAccounts } from '../../../machine/accounts.js'
import { readSystemFile, readSystemTable } from '../../../machine/system-files.js'
import type { JsonObject } from '../../../values/json.js'

const PACKAGE_MANAGERS = {
  apt: '/usr/bin/apt-get',
  dnf5: '/usr/bin/dnf5',
  dnf: '/usr/bin/dnf',
  yum: '/usr/bin/yum',
  zypper: '/usr/bin/zypper',
  apk: '/sbin/apk',
  pacman: '/usr/bin/pacman',
  homebrew: process.arch === 'arm64' ? '/opt/homebrew/bin/brew' : '/usr/local/bin/brew',
}

export function platformFacts(): JsonObject {
  const nodename = os.hostname()
  // DNS is not asked: it can take seconds.
  const hosts = readSystemTable('/etc/hosts')
  const address = hosts.find(row => row.includes(nodename))?.[0]
  const names = hosts.find(row => row[0] === address)?.slice(1)
  const fqdn = names?.find(name => name.includes('.')) ?? names?.[0] ?? nodename
  const machine = os.machine()
  const architecture = machine.replace(/^i[3-6]86$/, 'i386')
  return {
    system: os.type(),
    kernel: os.release(),
    kernel_version: os.version(),
    machine,
    architecture,
    userspace_bits: /64|s390x/.test(process.arch) ? '64' : '32',
    userspace_architecture: ['x86_64', 'i386'].includes(architecture) ? architecture : undefined,
    nodename,
    hostname: nodename.split('.')[0],
    fqdn,
    domain: fqdn.split('.').slice(1).join('.'),
    machine_id: readSystemFile('/var/lib/dbus/machine-id') || readSystemFile('/etc/machine-id') || undefined,
  }
}

export function userFacts(env: NodeJS.ProcessEnv): JsonObject {
  const account = ownAccount()
  return {
    user_id: env.LOGNAME || env.USER || account?.username || String(process.getuid?.()),
    user_uid: process.getuid?.(),
    user_gid: account?.gid ?? process.getgid?.(),
    user_gecos: localAccounts('user').find(({ name }) => name === account?.username)?.gecos ?? '',
    user_dir: account?.homedir ?? env.HOME,
    user_shell: account?.shell ?? env.SHELL,
    real_user_id: process.getuid?.(),
    effective_user_id: process.geteuid?.(),
    real_group_id: process.getgid?.(),
    effective_group_id: process.getegid?.(),
  }
}

/** OpenShift runs containers as a user that has no account. */
function ownAccount(): os.UserInfo<string> | undefined {
  try {
    return os.userInfo()
  } catch {
    return undefined
  }
}

/** The chosen Python, or else the python3 on the PATH, if any. It is not run: its name and its headers tell the version. */
export function pythonFacts(env: NodeJS.ProcessEnv, chosen = 'python3'): JsonObject {
  const executable = [chosen, 'python3'].map(name => which.sync(name, { path: env.PATH, nothrow: true })).find(Boolean)
  if (!executable) return {}
  const real = fs.realpathSync(executable)
  const header = readSystemFile(path.join(real, '../../include', path.basename(real), 'patchlevel.h'))
  const version = (/PY_VERSION\s+"([\d.]+)/.exec(header) ?? /python(\d[\d.]*)$/.exec(real))?.[1] ?? '3'
  const numbers = version.split('.').map(Number)
  const [major, minor, micro] = numbers
  return {
    python_version: version,
    python: { executable, version: { major, minor, micro }, version_info: numbers, has_sslcontext: true },
  }
}

export const packageManagerFacts = (): JsonObject => ({
  pkg_mgr: Object.entries(PACKAGE_MANAGERS).find(([, program]) => fs.existsSync(program))?.[0] ?? 'unknown',
})

export function serviceManagerFacts(): JsonObject {
  const first = process.platform === 'darwin' ? 'launchd' : readSystemFile('/proc/1/comm')
  return { service_mgr: /^$|^init$|sh$/.test(first) ? 'service' : first }
}
