import { InputError } from '../../values/input-error.js'
import { dictOf, isDict } from '../../values/value.js'
import type { Task } from '../model.js'
import { defineAction } from './define.js'

const VERBS = [
  'noop',
  'flush_handlers',
  'end_play',
  'end_batch',
  'end_host',
  'end_role',
  'clear_facts',
  'clear_host_errors',
  'refresh_inventory',
  'reset_connection',
] as const

/** Only the definition is here. run/meta.ts carries it out. */
export const meta = defineAction({
  name: 'meta',
  summary: 'Run handlers now, or end a role, a host or a play',
  arguments: { _raw_params: { type: 'str', required: true, choices: VERBS, description: 'What to do.' } },
  freeForm: [],
  examples: '- meta: end_play\n  when: pods.resources == []',
  run: args => dictOf({ msg: args._raw_params }),
})

export function checkMeta(task: Task): (typeof VERBS)[number] {
  const written = task.argumentSources.findLast(isDict)?.get('_raw_params')
  const verb = VERBS.find(each => each === written)
  if (!verb) throw new InputError(`meta takes one of ${VERBS.join(', ')}.`)
  if (verb === 'end_role' && !task.role) throw new InputError('end_role can be used only in a role.')
  return verb
}
