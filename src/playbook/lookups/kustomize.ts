import path from 'node:path'
import which from 'which'
import { pathForProgram } from '../../machine/files/mirror.js'
import { Processes } from '../../machine/processes/processes.js'
import { InputError } from '../../values/input-error.js'
import type { Lookup } from './define.js'
import { readOptions } from './options.js'
import { localPath } from './search-path.js'

const OPTIONS = {
  dir: { type: 'str', default: '.' },
  binary_path: { type: 'path' },
  opt_dirs: { type: 'list', elements: 'path', default: [] },
  enable_helm: { type: 'bool', default: false },
  environment: { type: 'strings' },
} as const

/** Each program with its subcommand, in order of preference. */
const BUILD_COMMANDS = [
  ['kustomize', 'build'],
  ['kubectl', 'kustomize'],
  ['oc', 'kustomize'],
] as const

export const kustomize: Lookup = async (terms, given, context, engine) => {
  const options = readOptions('kustomize', OPTIONS, given, context, engine)
  if (terms.length) engine.host.warn("The lookup 'kustomize' ignores its terms. Name the folder with dir=.")
  const search = { path: [...options.opt_dirs, context.env.PATH ?? ''].join(path.delimiter), nothrow: true } as const
  const program = options.binary_path || BUILD_COMMANDS.map(([name]) => which.sync(name, search)).find(Boolean)
  if (!program) throw new InputError('Neither kustomize, kubectl nor oc was found on PATH. Install one of them.')
  const [, command] = BUILD_COMMANDS.find(([name]) => program.endsWith(name)) ?? []
  if (!command) throw new InputError(`binary_path must name kustomize, kubectl or oc, but it is ${program}.`)

  const folder = pathForProgram(context.files.from(process.cwd()), localPath(options.dir, context))
  const args = [command, ...(options.enable_helm ? ['--enable-helm'] : []), '--', folder]
  const settings = { readOnly: true, cwd: process.cwd(), env: options.environment }
  const { rc, stdout, stderr } = await new Processes(context, context.checkMode).run(program, args, settings)
  if (rc !== 0) throw new InputError(`kustomize command failed. exit code: ${rc}, error: ${stderr.trim()}`)
  if (stderr.trim()) engine.host.warn(stderr.trim())
  return [stdout]
}
