import { withRuntime } from '../api/runtime.js'
import { runAdHocTask, type AdHocTask } from '../playbook/commands/ad-hoc.js'
import type { RunOptions } from '../playbook/run/state.js'
import type { RunFlags } from './flags/ansible-flags.js'
import { optionsError } from './flags/flag.js'
import { expanded, playbookFolder, taskOptions } from './options.js'
import { treeIn, withReports } from './play-reports.js'

const NEEDS_ARGUMENTS = /^(ansible\.(builtin|legacy)\.)?(command|shell|raw|script)$/
const IMPORT_PLAYBOOK = /^(ansible\.(builtin|legacy)\.)?import_playbook$/

export async function runAdHoc(flags: RunFlags): Promise<void> {
  process.exitCode = await withReports(flags, async listenerFor => {
    const options = await taskOptions(flags, { inspect: flags['list-hosts'] ? ['hosts'] : [] })
    const task = taskFrom(flags, options)
    const listeners = [
      await listenerFor(options, { oneLine: flags['one-line'] ?? false }),
      ...(flags.tree ? [treeIn(expanded(flags.tree))] : []),
    ]
    return withRuntime(modules => runAdHocTask(task, options, modules, event => listeners.forEach(each => each(event))))
  })
}

function taskFrom(flags: RunFlags, options: RunOptions): AdHocTask {
  const { config } = options.settings
  const { pattern } = flags
  const module = flags['module-name'] ?? config.get('DEFAULT_MODULE_NAME')
  const args = flags.args ?? config.get('DEFAULT_MODULE_ARGS') ?? ''
  if (!options.inspect.length) {
    const advice = /\.ya?ml$/.test(pattern) ? "To run a playbook, use 'trueup play'." : 'Give them with -a.'
    if (!module.trim()) throw optionsError('--module-name is blank. Name a module.')
    if (!args && NEEDS_ARGUMENTS.test(module)) throw optionsError(`The ${module} module needs arguments. ${advice}`)
    if (IMPORT_PLAYBOOK.test(module)) throw optionsError(`${module} is not an ad-hoc task. Use 'trueup play'.`)
  }
  return {
    pattern,
    module,
    args,
    folder: playbookFolder(flags, options),
    timeout: flags['task-timeout'],
    async: flags.background || undefined,
    poll: flags.background ? (flags.poll ?? config.get('DEFAULT_POLL_INTERVAL')) : undefined,
  }
}
