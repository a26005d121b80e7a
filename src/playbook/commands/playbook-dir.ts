import type { Run } from '../run/state.js'

/**
 * Gives the folder that stands for a playbook's: the one that was named, or else the current one. As in Ansible, code is
 * loaded only from the first, since the current folder may be anyone's.
 */
export function openPlaybookDir(run: Run): string {
  const named = run.options.playbookFolder
  if (!named) run.pythonPlugins.checkVariablesIn(process.cwd())
  return named ?? process.cwd()
}
