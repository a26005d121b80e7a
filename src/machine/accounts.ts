import os from 'node:os'
import type { Processes } from './processes/processes.js'
import { readSystemFile } from './system-files.js'

export type AccountKind = 'user' | 'group'

interface Caller {
  processes: Processes
}

interface Account {
  name: string
  id: number
  /** Only a user has these two. */
  gecos?: string
  home?: string
}

const DATABASES = { user: 'passwd', group: 'group' }

/** Kept for one call of a module: a later task may come after one that added a user. */
const answers = new WeakMap<Caller, Map<string, Account | undefined>>()

/** A user or a group of this machine, by name or by number. */
export async function findAccount(ctx: Caller, kind: AccountKind, key: string | number): Promise<Account | undefined> {
  const known = answers.get(ctx) ?? new Map<string, Account | undefined>()
  answers.set(ctx, known)
  const question = `${kind}:${key}`
  if (!known.has(question)) known.set(question, await lookUp(ctx, kind, key))
  return known.get(question)
}

/** Node has no getpwnam. The local table answers nearly always, and getent knows the rest, such as LDAP's. */
async function lookUp(ctx: Caller, kind: AccountKind, key: string | number): Promise<Account | undefined> {
  const isWanted = ({ name, id }: Account): boolean => name === key || id === key
  const local = localAccounts(kind).find(isWanted)
  if (local) return local
  try {
    // macOS has no getent, and keeps ordinary users out of the table.
    if (process.platform === 'darwin' && kind === 'user')
      return [{ name: os.userInfo().username, id: os.userInfo().uid }].find(isWanted)
    const { stdout } = await ctx.processes.run('getent', ['--', DATABASES[kind], String(key)], { readOnly: true })
    return parseTable(stdout).find(isWanted)
  } catch {
    return undefined
  }
}

/** Those of /etc/passwd or /etc/group, for synchronous callers, which cannot run getent. */
export const localAccounts = (kind: AccountKind): Account[] => parseTable(readSystemFile(`/etc/${DATABASES[kind]}`))

const parseTable = (table: string): Account[] =>
  table.split('\n').flatMap(line => {
    const [name, , id = '', , gecos, home] = line.split(':')
    return name && /^\d+$/.test(id) ? [{ name, id: Number(id), gecos, home }] : []
  })
