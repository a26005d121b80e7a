import { join, quote } from 'shlex'
import { InputError } from '../values/input-error.js'
import type { Become } from './target.js'

export interface Escalation {
  line: string
  /** Whether the last line that it has printed so far is a request for the password. */
  isAsking(line: string): boolean
}

const endsInColon = (line: string): boolean => /[:：] ?$/.test(line)
/** su's prompt is in any language. A message of sudo's or su's is written in pieces, which may end in a colon too. */
const isSuPrompt = (line: string): boolean => endsInColon(line) && !/^su(do)?:/.test(line)

/** Runs a shell line as another user. The password is never part of it: it goes to standard input, when asked for. */
export function escalate(become: Become, line: string, key: string): Escalation {
  const { method, program, flags, password, folder } = become
  const user = become.user || 'root'
  if (/^-|\p{Cc}/u.test(user)) throw new InputError(`'${user}' cannot be a user's name. Check become_user.`)
  const shell = ['/bin/sh', '-c', line]
  // `become_exe` may have words of its own, as in `sudo su -`.
  if (method === 'su') return { line: `${program} ${join([...flags, user, '-c', join(shell)])}`, isAsking: isSuPrompt }

  const prompt = `[sudo ${key}] password:`
  const asking = flags.flatMap(flag => {
    const rest = flag.replace(/^(-[ABbEHiknPSs]*?)n/, '$1')
    return rest === '-' || flag === '--non-interactive' ? [] : rest
  })
  // With no terminal, sudo reads a password only if it has -S.
  const options = [...(password ? [...asking, '-S'] : flags), '-p', prompt, '-u', user]
  return {
    line: `${folder ? `cd ${quote(folder)} && ` : ''}${program} ${join([...options, ...shell])}`,
    // sudo-rs puts words of its own around the prompt.
    isAsking: text => text.includes(prompt) && endsInColon(text),
  }
}

/** sudo or su has said that it works only on a terminal. */
export class NeedsTerminal extends InputError {}

export const passwordError = ({ method, password }: Become): InputError =>
  new InputError(
    password
      ? `Incorrect ${method} password.`
      : `Missing ${method} password. Give it with -K, or as ansible_become_password.`,
  )

/** Why sudo or su has ended without running the line, from what it `said`. */
export function refusalOf(become: Become, said: string, wasAnswered: boolean): InputError {
  const message = `Cannot become ${become.user}: ${said}`
  if (wasAnswered) return /authentication fail|incorrect/i.test(said) ? passwordError(become) : new InputError(message)
  if (!become.password && /(password|authentication) is required/.test(said)) return passwordError(become)
  return /\btty\b|terminal/i.test(said) ? new NeedsTerminal(message) : new InputError(message)
}
