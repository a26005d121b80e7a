import type { Writable } from 'node:stream'
import type { Cluster } from '../../../kube/cluster.js'
import type { CliOptions, CliResult } from '../../../kube/login/cli.js'
import type { Target } from '../../../kube/object/resource.js'
import { InputError } from '../../../values/input-error.js'

/** A container of a Pod that is known to exist. */
export interface Container {
  cluster: Cluster
  pod: Target
  container: string
}

/** How kubectl and oc tell the command's failure from their own. It may follow a line that has no end. */
const EXIT_NOTICE = /command terminated with exit code \d+\n$/

/** Runs a program in the container. Throws if it cannot be run; a failing exit status is the caller's to judge. */
export async function execIn(
  { cluster, pod, container }: Container,
  command: string[],
  options: CliOptions = {},
): Promise<CliResult> {
  refuseNul(command.join(''))
  const flags = [`--namespace=${pod.namespace}`, `--container=${container}`, ...(options.input ? ['--stdin'] : [])]
  const result = await cluster.cli(['exec', ...flags, pod.name, '--', ...command], options)
  if (result.rc === 0) return result
  if (!EXIT_NOTICE.test(result.stderr))
    throw new InputError(result.stderr.trim() || `kubectl exec ended with status ${result.rc}.`)
  return { ...result, stderr: result.stderr.replace(EXIT_NOTICE, '') }
}

/** Runs a script that only reads. It goes in through stdin, where no limit on a command line's length holds. */
export async function runScript(container: Container, script: string, stdout?: Writable): Promise<string> {
  refuseNul(script)
  const result = await execIn(container, ['sh'], { input: script, stdout, readOnly: true })
  if (result.rc === 0) return result.stdout
  const advice = result.rc === 127 ? ' Use an image that has this program.' : ''
  throw new InputError(`Cannot read files in the container ${container.container}: ${result.stderr.trim()}.${advice}`)
}

/** Any text as one word of a shell script. */
export const shellWord = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`

function refuseNul(text: string): void {
  if (text.includes('\0')) throw new InputError('A command or a path cannot hold a NUL character. Remove it.')
}
