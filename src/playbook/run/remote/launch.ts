import pickBy from 'lodash/pickBy.js'
import { splitWords } from '../../../machine/processes/command-line.js'
import { discoverable, isAutomatic } from '../../../python/install.js'
import type { Launch } from '../../../remote/agents.js'
import type { Target } from '../../../remote/target.js'
import { toText } from '../../../values/text.js'
import { listed } from '../../model.js'
import { targetTemplar } from '../task/delegate.js'
import { ownEnvironmentOf } from '../task/environment.js'
import type { TaskCall } from '../task/task-call.js'
import { HostOptions } from './host-options.js'

/** Setting these in a running Python does nothing. */
const READ_AT_START = /^(PYTHON|LD_|OPENSSL_|LC_ALL$|LC_CTYPE$|LANG$|HOME$|TZ$)/

export const optionsOf = (call: TaskCall): HostOptions =>
  new HostOptions(targetTemplar(call), call.run.options.settings.config)

/** A service's account often has no home. */
export const remoteTmpOf = async (call: TaskCall, { become }: Target): Promise<string> =>
  become && become.user !== 'root'
    ? ((await optionsOf(call).get('shell.sh.system_tmpdirs'))[0] ?? '/var/tmp')
    : optionsOf(call).get('shell.sh.remote_tmp')

/** The agent for a task, and the rest of the task's `environment`. */
export async function launchFor(
  call: TaskCall,
  target: Target,
): Promise<{ launch: Launch; env: Record<string, string>; isDiscovered: boolean }> {
  const { installs } = call.run
  const host = optionsOf(call)
  const chosen = await host.get('INTERPRETER_PYTHON')
  // A host that only `delegate_to` names is given this machine's Python, as localhost is.
  const isOurs = target.connection.kind !== 'local' && chosen === installs.playbookPython && !isListed(call)
  const given = listed(await host.value('ansible_interpreter_python_fallback')).map(toText)
  const fallbacks = (given.length ? given : discoverable(installs.first ?? { version: '2.20' })).map(each => [each])
  const env = await ownEnvironmentOf(call)
  const launch = {
    target,
    pythons: isAutomatic(chosen) || isOurs ? fallbacks : [splitWords(chosen)],
    env: pickBy(env, (_, name) => READ_AT_START.test(name)),
  }
  return { launch, env, isDiscovered: isAutomatic(chosen) || isOurs }
}

const isListed = ({ delegate, host }: TaskCall): boolean => (delegate ?? host).entry.vars.has('inventory_file')
