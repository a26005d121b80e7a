import os from 'node:os'
import { localAccounts } from '../accounts.js'

/** What Ansible does to an argument that is a path. */
export const expandPath = (text: string, env: NodeJS.ProcessEnv): string => expandHome(expandVariables(text, env), env)

/** Python's expanduser: `~` and `~name`. A user who is unknown stays as written. */
export function expandHome(text: string, env = process.env): string {
  return text.replace(/^~([^/]*)/, (whole, user: string) => {
    const home = user ? localAccounts('user').find(({ name }) => name === user)?.home : (env.HOME ?? os.homedir())
    return home === undefined ? whole : home.replace(/\/+$/, '') || (text === whole ? '/' : '')
  })
}

export function expandVariables(text: string, env: NodeJS.ProcessEnv): string {
  return text.replace(/\$(?:(\w+)|\{(\w+)\})/g, (whole, bare?: string, braced?: string) => {
    const name = bare ?? braced ?? ''
    return Object.hasOwn(env, name) ? (env[name] ?? whole) : whole
  })
}
