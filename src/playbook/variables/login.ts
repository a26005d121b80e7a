import { Template, type Value } from '../../values/value.js'
import { lineage, type Node } from '../model.js'
import type { Config } from '../settings/config.js'

/** How Ansible would log in to a host. No local task does, but a playbook may read these as variables. */
export interface Login {
  user: string | undefined
  password: string | undefined
  port: number | undefined
  timeout: number
  privateKey: string | undefined
}

export const completeLogin = (given: Partial<Login> | undefined, config: Config): Login => ({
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
