import { supervised } from '../machine/cleanup-on-kill.js'
import { expandHome } from '../machine/files/expand-path.js'
import { readTextFile } from '../machine/files/text-file.js'
import { InputError } from '../values/input-error.js'
import { isExecutable } from './paths.js'
import type { RunOptions } from './run/state.js'

/** Each id is `[label@]source`, where the source is a file, a script that prints the password, or `prompt`. */
export async function readVaultPasswords(ids: string[], options: RunOptions): Promise<string[]> {
  const passwords: string[] = []
  for (const id of ids) {
    const [, label, source = id] = /^([^/@]*)@(.+)$/.exec(id) ?? []
    const password = (await read(expandHome(source), label ?? 'default', options)).trim()
    if (!password) throw new InputError(`The vault password from ${source} is empty.`)
    passwords.push(password)
  }
  return passwords
}

async function read(source: string, label: string, { ask, env, signal }: RunOptions): Promise<string> {
  if (source === 'prompt')
    return (await ask(`Vault password (${label}): `, { hidden: true, fromPipe: true, signal })) ?? ''
  if (!isExecutable(source)) return readTextFile(source)
  const { execa } = await import('execa')
  const args = /-client(\.\w+)?$/.test(source) ? ['--vault-id', label] : []
  const script = source.includes('/') ? source : `./${source}`
  const run = await supervised(() =>
    execa(script, args, { env, reject: false, stdin: 'inherit', stderr: 'inherit', cancelSignal: signal }),
  )
  signal.throwIfAborted()
  if (!run.failed) return run.stdout
  throw new InputError(`The vault password script ${source} failed. If it is a plain file, run chmod -x on it.`)
}
