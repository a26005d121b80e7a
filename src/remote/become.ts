import { join } from 'shlex'
import { InputError } from '../values/input-error.js'
import type { Become } from './target.js'

export interface Escalation {
  line: string
  /** Whether what it has printed so far ends in a request for the password. */
  isAsking(printed: string): boolean
}

/** Runs a shell line as another user. The password is never part of it: it goes to standard input, when asked for. */
export function escalate({ method, program, user, flags, password }: Become, line: string, key: string): Escalation {
  if (/^-|^$|\p{Cc}/u.test(user)) throw new InputError(`'${user}' cannot be a user's name. Check become_user.`)
  const shell = ['/bin/sh', '-c', line]
  // `become_exe` may have words of its own, as in `sudo su -`.
  if (method === 'su')
    return { line: `${program} ${join([...flags, user, '-c', join(shell)])}`, isAsking: text => /[:：] ?$/.test(text) }

  const prompt = `[sudo ${key}] password:`
  const asking = flags.flatMap(flag => {
    const rest = flag.replace(/^(-[a-zA-Z]*?)n(?=[a-zA-Z]*$)/, '$1')
    return rest === '-' || flag === '--non-interactive' ? [] : rest
  })
  // With no terminal, sudo reads a password only if it has -S.
  const options = password ? [...asking, '-S', '-p', prompt] : flags
  return { line: `${program} ${join([...options, '-u', user, ...shell])}`, isAsking: text => text.endsWith(prompt) }
}
