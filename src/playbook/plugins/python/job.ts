import type { Run } from '../../run/state.js'
import type { FoundPlugin } from '../plugins.js'
import type { PluginJob } from './controller.js'

/** A job for `run` of worker/KINDs.py, which loads the plugin by its name. `folder` is the playbook's. */
export function pluginJob(
  kind: string,
  { name, file }: FoundPlugin,
  args: object,
  folder: string,
  run: Run,
): PluginJob {
  const folders = run.plugins.ownFolders
  return {
    file,
    key: `${kind} ${file}`,
    warm: { call: 'controller.warm', args: { kind, name, folders } },
    task: { call: `${kind}s.run`, args: { name, folders, folder, vault_passwords: run.sources.passwords, ...args } },
  }
}
