import type { Variables } from '../../templating/engine.js'
import { bound } from '../../templating/lazy.js'
import { Template, type Value } from '../../values/value.js'
import { lineage, type Node } from '../model.js'
import type { Config } from '../settings/config.js'
import { layered, type Layer } from './layers.js'

/** What the flags and settings say of logging in to a host. A playbook may read some of these as variables. */
export interface Login {
  user: string | undefined
  password: string | undefined
  port: number | undefined
  timeout: number
  privateKey: string | undefined
  sshCommonArgs?: string
  sshExtraArgs?: string
  becomeMethod?: string
  becomePassword?: string
}

export const completeLogin = (given: Partial<Login> | undefined, config: Config): Login => ({
  ...given,
  user: given?.user ?? config.get('DEFAULT_REMOTE_USER') ?? undefined,
  password: given?.password,
  port: config.get('DEFAULT_REMOTE_PORT') ?? undefined,
  timeout: given?.timeout ?? config.get('DEFAULT_TIMEOUT'),
  privateKey: given?.privateKey ?? config.get('DEFAULT_PRIVATE_KEY_FILE') ?? undefined,
})

type Getter = (login: Login, node: Node | undefined) => Value | undefined

/** The nearest of these keywords. One that is made from the variable itself cannot be its value. */
function keyword(node: Node | undefined, variable: RegExp, ...names: string[]): Value | undefined {
  const values = node ? lineage(node).flatMap(each => names.map(name => each.keywords.get(name))) : []
  return values.find(value => value && !(value instanceof Template && variable.test(value.text)))
}

const user: Getter = (login, node) => keyword(node, /\bansible_(ssh_)?user\b/, 'remote_user', 'user') ?? login.user
const port: Getter = (login, node) => keyword(node, /\bansible_(ssh_)?port\b/, 'port') ?? login.port

export const LOGIN_VARIABLES: Record<string, Getter> = {
  ansible_user: user,
  ansible_ssh_user: user,
  ansible_port: port,
  ansible_ssh_port: port,
  ansible_password: login => login.password,
  ansible_ssh_pass: login => login.password,
  ansible_timeout: login => login.timeout,
  ansible_ssh_timeout: login => login.timeout,
  ansible_private_key_file: login => login.privateKey,
  ansible_ssh_private_key_file: login => login.privateKey,
}

const SPELLINGS: [string, string][] = [
  ['ansible_host', 'ansible_ssh_host'],
  ['ansible_port', 'ansible_ssh_port'],
  ['ansible_user', 'ansible_ssh_user'],
  ['ansible_password', 'ansible_ssh_pass'],
  ['ansible_timeout', 'ansible_ssh_timeout'],
  ['ansible_private_key_file', 'ansible_ssh_private_key_file'],
]
const OTHER_SPELLING = new Map([...SPELLINGS, ...SPELLINGS.map(([a, b]) => [b, a] as const)])

/** What one of the first `count` layers sets as `ansible_ssh_port` is also `ansible_port`, and the reverse. */
export function otherSpellings(layers: Layer[], count: number, all: () => Variables): Layer {
  const get = (name: string): Value | undefined => {
    const other = OTHER_SPELLING.get(name)
    const value = other && layered(layers.slice(0, count), false).get(other)
    if (value === undefined) return undefined
    // It may itself ask whether `name` is set, as in `ansible_ssh_host | default(address)`.
    const without: Variables = {
      get: each => (each === name ? undefined : all().get(each)),
      names: () => all().names(),
    }
    return bound(value, reader => reader.over(without))
  }
  return { get, keys: () => [...OTHER_SPELLING.keys()].filter(name => get(name) !== undefined) }
}
