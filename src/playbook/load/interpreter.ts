import { InputError } from '../../values/input-error.js'
import { HostState, type PlayRun } from '../run/state.js'
import { templarFor } from '../run/task/lookup-context.js'

/** The play's `ansible_python_interpreter` for this machine may be the Python that has Ansible. */
export async function preferInterpreter(playRun: PlayRun): Promise<void> {
  const { run, play } = playRun
  const entry = run.inventory.find('localhost')
  try {
    const plain = templarFor(playRun, play, entry && new HostState(entry, new Map()))
    const templar = plain.in({
      ...plain.host,
      // Loading a playbook runs no command.
      lookup: (name, ...rest) =>
        /(^|\.)env$/.test(name) ? plain.host.lookup(name, ...rest) : Promise.reject(new InputError('Not yet.')),
    })
    const chosen = await templar.resolve(templar.variables.get('ansible_python_interpreter') ?? null)
    if (typeof chosen === 'string' && chosen !== run.installs.playbookPython) run.installs.prefer(chosen)
  } catch (error) {
    // A task that needs the variable reports what is wrong with it.
    if (!(error instanceof InputError)) throw error
  }
}
