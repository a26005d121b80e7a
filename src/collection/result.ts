import type { ModuleResult } from '../module/define.js'
import { CENSORED_WARNING } from '../module/secrets/masking.js'

/** A result for Ansible to read. */
export function forAnsible(result: ModuleResult, { noLog }: { noLog: boolean }): ModuleResult {
  const { results, warnings } = result
  // Ansible keeps `results` for a loop's items. It would rename anything but a list, with a warning on every task.
  const renamed =
    results === undefined || Array.isArray(results) ? {} : { results: undefined, ansible_module_results: results }
  // It prints warnings even under no_log, and they may quote the arguments.
  const hidden = noLog && { diff: undefined, warnings: warnings && [CENSORED_WARNING] }
  return { ...result, ...renamed, ...hidden }
}
