import { LEGACY_HINT } from '../../templating/errors.js'
import { InputError, formatLocation } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import { Template, isDict, type Dict } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { checkVariableName } from '../variables/names.js'
import type { Loader } from './loader.js'

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/))

/** Keywords for SSH and for `become` are accepted and unused: a task that would need either is refused. */
const EVERYWHERE = `
  name vars collections connection port remote_user module_defaults environment no_log run_once ignore_errors
  ignore_unreachable check_mode diff any_errors_fatal throttle timeout debugger tags become become_method become_user
  become_flags become_exe`
const IN_A_PLAY = `${EVERYWHERE} when delegate_to delegate_facts`

export const KEYWORDS = {
  play: words(`${EVERYWHERE} hosts gather_facts gather_subset gather_timeout fact_path vars_files vars_prompt validate_argspec roles handlers
    pre_tasks tasks post_tasks force_handlers max_fail_percentage serial strategy order user`),
  'playbook import': words(`${EVERYWHERE} when import_playbook ansible.builtin.import_playbook
    ansible.legacy.import_playbook`),
  role: words(IN_A_PLAY),
  block: words(`${IN_A_PLAY} block rescue always notify`),
  task: words(`${IN_A_PLAY} action local_action args async poll changed_when failed_when delay retries until loop
    loop_control notify register listen`),
  'dynamic include':
    words(`action args collections debugger ignore_errors loop loop_control name no_log register run_once
    tags timeout vars when listen`),
  loop_control: words('loop_var index_var label pause extended extended_allitems break_when'),
}

const STRATEGIES = /^(ansible\.(builtin|legacy)\.)?(linear|free|host_pinned)$/

/** Reports unknown keywords, and keywords whose values have the wrong type. */
export function checkKeywords(
  keywords: Dict,
  owner: keyof typeof KEYWORDS,
  { problems, playRun }: Pick<Loader, 'problems' | 'playRun'>,
  exempt: string[] = [],
): void {
  const refuse = (key: string, problem: string): void =>
    problems.add(new InputError(`'${key}' ${problem}`), locationOf(keywords, key))
  if (playRun.run.options.ignoresCheckMode) keywords.delete('check_mode')
  for (const [written, value] of keywords) {
    const key = String(written)
    if (exempt.includes(key) || (value === null && KEYWORDS[owner].has(key))) continue
    if (!KEYWORDS[owner].has(key)) {
      const problem = `is not a valid keyword for a ${owner}.${adviceFor(key, owner)}`
      const { options, emit } = playRun.run
      const isTask = owner === 'task' || owner === 'dynamic include'
      if (!isTask || options.settings.config.get('INVALID_TASK_ATTRIBUTE_FAILED')) refuse(key, problem)
      else {
        const location = locationOf(keywords, key)
        emit({
          event: 'warning',
          message: `${location && formatLocation(location)}: '${key}' ${problem} It is ignored.`,
        })
        keywords.delete(key)
      }
    } else if (key === 'vars' && Array.isArray(value) && value.every(isDict)) {
      if (playRun.run.options.legacy) keywords.set(key, new Map(value.flatMap(each => [...each])))
      else refuse(key, `must be a mapping. Remove the dashes.${LEGACY_HINT}`)
    } else if (['vars', 'loop_control'].includes(key) && !isDict(value)) refuse(key, 'must be a mapping.')
    else if (key === 'loop_control' && isDict(value)) checkKeywords(value, key, { problems, playRun })
    else if (key === 'debugger' && value !== 'never') refuse(key, 'is not supported.')
    else if (key === 'strategy' && typeof value === 'string' && !STRATEGIES.test(value))
      refuse(key, 'must be linear, free or host_pinned.')
    else if (key === 'register' && !(value instanceof Template)) {
      try {
        checkVariableName(typeof value === 'string' ? value : key + '?')
      } catch (error) {
        problems.add(error, locationOf(keywords, key))
      }
    }
  }
}

function adviceFor(key: string, owner: keyof typeof KEYWORDS): string {
  if (owner === 'dynamic include' && KEYWORDS.task.has(key))
    return " To give it to the included tasks, put it under 'apply'."
  return suggest(key, KEYWORDS[owner]) || (owner === 'task' ? ' If it is an argument, indent it.' : '')
}
