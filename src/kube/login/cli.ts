import type { Readable, Writable } from 'node:stream'
import { supervised } from '../../machine/cleanup-on-kill.js'
import { PRIVATE_FOLDER, type OtherHost } from '../../machine/other-host.js'
import { InputError } from '../../values/input-error.js'
import type { Identity } from './identity.js'
import { PRIVATE_CONTEXT } from './kubeconfig.js'
import { pluginOf, type LoginPlugin } from './login-plugin.js'
import { loggedIn } from './on-host.js'
import { writePrivateKubeconfig } from './private-kubeconfig.js'

export interface CliOptions {
  /** It alters nothing, so check mode may run it. */
  readOnly?: boolean
  input?: string | Uint8Array | Readable
  /** Takes the output as bytes, in place of the result's `stdout`. It is ended afterwards. */
  stdout?: Writable
}

export interface CliResult {
  rc: number
  stdout: string
  stderr: string
}

/** A task's identity, for the programs that it starts. */
export class Login {
  private readonly plugin: LoginPlugin | undefined

  constructor(
    readonly identity: Identity,
    protected readonly cli: string,
    protected readonly env: NodeJS.ProcessEnv,
  ) {
    this.plugin = pluginOf(identity, env)
  }

  /** The login for a gateway, which keeps nothing of this one but its namespace. */
  at(server: string, certificate: string, token: string): Login {
    const cluster = { server, 'certificate-authority-data': btoa(certificate) }
    const identity = { server, cluster, user: { token }, namespace: this.identity.namespace, variables: {} }
    return new Login(identity, this.cli, this.env)
  }

  /** Calls `use` with the variables, $KUBECONFIG among them, that log a program in. The file lasts until it returns. */
  async withKubeconfig<Result>(use: (variables: Record<string, string>) => Promise<Result>): Promise<Result> {
    const { variables, remove } = writePrivateKubeconfig(impersonating(this.identity), this.plugin)
    try {
      return await use(variables)
    } finally {
      remove()
    }
  }

  /** Runs kubectl or oc. A failing exit status is the caller's to judge. */
  run([command = '', ...args]: string[], { input = '', stdout }: CliOptions, signal: AbortSignal): Promise<CliResult> {
    return this.withKubeconfig(async variables => {
      const { execa } = await import('execa')
      const result = await supervised(() =>
        execa(this.cli, [command, `--context=${PRIVATE_CONTEXT}`, ...args], {
          env: { ...this.env, ...variables },
          extendEnv: false,
          input,
          stdout: stdout ? ['pipe', stdout] : 'pipe',
          buffer: { stdout: !stdout, stderr: true },
          encoding: 'buffer',
          stripFinalNewline: false,
          cancelSignal: signal,
          reject: false,
        }),
      )
      signal.throwIfAborted()
      const { exitCode } = result
      if (exitCode === undefined || result.isMaxBuffer || (result.failed && exitCode === 0))
        throw new InputError(
          `${this.cli} did not finish: ${result.originalMessage || (result.signal ?? 'too much output')}`,
        )
      return { rc: exitCode, stdout: textOf(result.stdout), stderr: textOf(result.stderr) }
    })
  }
}

/** A task's identity on another host, whose kubectl or oc it runs. */
export class HostLogin extends Login {
  constructor(
    identity: Identity,
    cli: string,
    env: NodeJS.ProcessEnv,
    private readonly host: OtherHost,
  ) {
    super(identity, cli, env)
  }

  override withKubeconfig(): never {
    throw new Error(`A program on this machine cannot use the login of ${this.host.name}.`)
  }

  override run([command = '', ...args]: string[], { input = '', stdout }: CliOptions): Promise<CliResult> {
    if (stdout || typeof input !== 'string') throw new Error(`kubectl on ${this.host.name} takes and gives only text.`)
    const words = [this.cli, command, `--context=${PRIVATE_CONTEXT}`, `--cache-dir=${PRIVATE_FOLDER}/cache`, ...args]
    return this.host.run(loggedIn(words, impersonating(this.identity), this.env), input)
  }
}

const textOf = (output: unknown): string => (output instanceof Uint8Array ? Buffer.from(output).toString() : '')

/** Written into the kubeconfig, so that it holds for any program and needs no flags. */
function impersonating(identity: Identity): Identity {
  const { user, impersonate } = identity
  if (!impersonate) return identity
  return { ...identity, userEntry: undefined, user: { ...user, as: impersonate.user, 'as-groups': impersonate.groups } }
}
