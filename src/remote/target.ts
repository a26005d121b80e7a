import { InputError } from '../values/input-error.js'
import type { JsonObject } from '../values/json.js'

/** Where a task runs, and as whom, when that is not here as ourselves. */
export interface Target {
  /** The inventory's name for it. */
  host: string
  connection: Ssh | Pod | ByPlugins | { kind: 'local' }
  become?: Become
}

export interface Ssh {
  kind: 'ssh'
  program: string
  address: string
  port?: number
  user?: string
  key?: string
  password?: string
  /** The library of a smart card, whose PIN is `password`. */
  pkcs11?: string
  timeout: number
  /** Whether `raw`, `script` and a sudo that insists may have a terminal. */
  usesTerminal: boolean
  checksHostKey: boolean
  /** How often a login that fails is tried again. */
  retries: number
  /** `ssh_args`, which beat our options, since ssh keeps the first value of each. */
  args: string[]
  /** `ssh_common_args` and `ssh_extra_args`. */
  moreArgs: string[]
  controlFolder: string
  /** As in Ansible, `%(directory)s` stands for the folder, and `%%` for ssh's `%`. */
  controlPath?: string
}

export interface Pod {
  kind: 'kubectl'
  program: string
  pod: string
  container?: string
  /** Its path, or its content. */
  kubeconfig?: string | JsonObject
  /** Credentials that take the place of the kubeconfig's. */
  user?: JsonObject
  /** Those that choose the cluster and the namespace. None is secret. */
  flags: string[]
  env: Record<string, string>
}

/** Ansible's own plugins reach the host and change the user, so there is no pipe and no agent. */
export interface ByPlugins {
  kind: 'plugin'
  connection: { name: string; file: string }
  become?: { name: string; file: string }
  /** What the task and the flags give for the plugins' options. The host's variables beat these. */
  keywords: Record<string, string | undefined>
}

export interface Become {
  method: 'sudo' | 'su'
  program: string
  user: string
  flags: string[]
  password?: string
  /** Where sudo is started. */
  folder?: string
  /** How long to wait for its prompt, in seconds. */
  timeout: number
}

/** A program to start on this machine. */
export interface Command {
  words: string[]
  env?: Record<string, string>
  /** It has no terminal, and a process group of its own. Otherwise ssh may ask for a passphrase, or about a host's key. */
  isDetached?: boolean
}

/** The host could not be logged in to, or its connection broke. */
export class Unreachable extends InputError {}

/** Its files are not this machine's, as those of another user here are. */
export const isFar = (target: Target | undefined): boolean => target !== undefined && target.connection.kind !== 'local'
