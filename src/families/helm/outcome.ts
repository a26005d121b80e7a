import type { ModuleContext } from '../../module/define.js'
import type { Helm, HelmOutput } from '../chart/helm-cli.js'

/** The result of a command that was not run. */
export const notRun = (command = ''): HelmOutput => ({ command, stdout: '', stderr: '', rc: 0 })

/**
 * The output of a command that reaches a server. A failure is only a warning in check mode, since an
 * earlier task may be the one that starts the server, or gives it the chart or the account.
 */
export function outcomeOf(helm: Helm, output: HelmOutput, ctx: ModuleContext): HelmOutput {
  if (output.rc === 0) return output
  if (!ctx.checkMode) throw helm.failure(output)
  ctx.warn(`Helm may fail. ${`${output.stdout}${output.stderr}`.trim()}`)
  return notRun(output.command)
}

/** How the modules document a HelmOutput in their results. */
export const OUTPUT_RETURNS = {
  command: 'The helm command.',
  stdout: 'Its output.',
  stderr: 'Its warnings.',
  rc: 'Its exit status.',
}
