import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import once from 'lodash/once.js'
import { makeFolders } from '../machine/files/make-folders.js'
import { makeTempFolder } from '../machine/files/temp-folder.js'
import { InputError } from '../values/input-error.js'
import type { Command, Ssh } from './target.js'

/** ssh hands both names to a shell, as %h and %r of a ProxyCommand. Only its later versions refuse these. */
const UNSAFE_ADDRESS = /^-|^$|[\p{Cc}\s'"`$\\;&<>|(){},*?#]/u
const UNSAFE_USER = /^-|\s-|[\p{Cc}'"`;&<>|(){}]|\\$|\$./u

const WITHOUT_PASSWORD = [
  'KbdInteractiveAuthentication=no',
  'PreferredAuthentications=gssapi-with-mic,gssapi-keyex,hostbased,publickey',
  'PasswordAuthentication=no',
]

/** The user's ssh, running a line in the login shell of the host. */
export function sshCommand(ssh: Ssh, line: string, onTerminal = false): Command {
  const words = [ssh.program, ...optionsOf(ssh), ...(onTerminal ? ['-tt', '-e', 'none'] : ['-T']), ssh.address, line]
  if (!ssh.password) return { words }
  // Before OpenSSH 8.4, the askpass program is used only with a display and no terminal.
  const env = { SSH_ASKPASS: askpass(), SSH_ASKPASS_REQUIRE: 'force', DISPLAY: process.env.DISPLAY ?? '-' }
  return { words, env: { ...env, TRUEUP_SSH_PASSWORD: ssh.password }, isDetached: true }
}

/** Has the shared connection take no more sessions, so that the next logs in afresh. */
export const stopSharing = (ssh: Ssh): Command | undefined =>
  isShared(ssh) ? { words: [ssh.program, ...optionsOf(ssh), '-O', 'stop', ssh.address] } : undefined

const isShared = ({ args, moreArgs }: Ssh): boolean => [...args, ...moreArgs].some(word => /controlpersist/i.test(word))

function optionsOf(ssh: Ssh): string[] {
  const { address, user, port, key } = ssh
  if (UNSAFE_ADDRESS.test(address)) throw new InputError(`'${address}' cannot be a host's address. Check ansible_host.`)
  if (user && UNSAFE_USER.test(user)) throw new InputError(`'${user}' cannot be a user's name. Check ansible_user.`)
  const settings = (...all: (string | false | undefined)[]): string[] => all.flatMap(each => (each ? ['-o', each] : []))
  return [
    ...ssh.args,
    ...settings(
      !ssh.checksHostKey && 'StrictHostKeyChecking=no',
      port !== undefined && `Port=${port}`,
      key && `IdentityFile="${key.replace(/["\\]/g, '\\$&')}"`,
      ssh.pkcs11 && `PKCS11Provider=${ssh.pkcs11}`,
      ...(ssh.password && !ssh.pkcs11 ? ['NumberOfPasswordPrompts=1'] : WITHOUT_PASSWORD),
      user && `User="${user}"`,
      `ConnectTimeout=${ssh.timeout}`,
    ),
    ...ssh.moreArgs,
    // A host that vanishes in mid-task would otherwise be waited for without end.
    ...settings('ServerAliveInterval=30', controlPathOf(ssh)),
  ]
}

function controlPathOf(ssh: Ssh): string | undefined {
  const { address, port, user, key, args, moreArgs, controlFolder, controlPath } = ssh
  if (!isShared(ssh) || [...args, ...moreArgs].some(word => /controlpath/i.test(word))) return undefined
  makeFolders(controlFolder, 0o700)
  // One address may be two hosts, behind different jump hosts.
  const name = createHash('sha256').update(JSON.stringify([address, port, user, key, args, moreArgs]))
  const chosen = controlPath?.replace(/%\(directory\)s|%%/g, found => (found === '%%' ? '%' : controlFolder))
  return `ControlPath="${chosen ?? path.join(controlFolder, name.digest('hex').slice(0, 10))}"`
}

/** ssh asks it everything, so it must not take an unknown host's key. */
const askpass = once((): string => {
  const file = path.join(makeTempFolder().folder, 'askpass')
  const script = `#!/bin/sh\ncase $1 in *'(yes/no'*) echo no ;; *) printf '%s\\n' "$TRUEUP_SSH_PASSWORD" ;; esac\n`
  fs.writeFileSync(file, script, { mode: 0o700 })
  return file
})
