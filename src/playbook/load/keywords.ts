const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/))

const SHARED = 'name vars check_mode diff ignore_errors connection collections'

export const PLAY_KEYWORDS = words(`${SHARED} hosts gather_facts tasks`)
export const TASK_KEYWORDS = words(`${SHARED} when loop register args`)

/** Ansible's other keywords. They are refused by name, never ignored. */
export const UNSUPPORTED_KEYWORDS = words(`
  action always any_errors_fatal async become become_exe become_flags become_method become_user block changed_when
  debugger delay delegate_facts delegate_to environment fact_path failed_when force_handlers gather_subset
  gather_timeout handlers ignore_unreachable import_playbook listen local_action loop_control max_fail_percentage
  module_defaults no_log notify order poll port post_tasks pre_tasks remote_user rescue retries roles run_once serial
  strategy tags throttle timeout until vars_files vars_prompt`)
