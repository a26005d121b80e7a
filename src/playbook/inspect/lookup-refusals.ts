import { InputError } from '../../values/input-error.js'
import { membersOf } from '../../values/members.js'
import { Template } from '../../values/value.js'
import { MissingPlugin, routeLookup } from '../load/lookup-names.js'
import type { Task } from '../model.js'
import type { Run } from '../run/state.js'

const LEADING_CALL = /\{\{-?\s*(?:lookup|query|q)\(\s*['"]([\w.]+)['"]/g
/** With one of these, the call may be passed over or its failure forgiven. */
const MAY_NOT_MATTER = /\{[%#]|\bif\b|\berrors\s*=/

/** Why a task cannot run, if its arguments or its loop are sure to call a lookup that needs what is not installed. */
export function lookupRefusalOf(task: Task, run: Run): string | undefined {
  const loop = task.loopKey === undefined ? [] : [task.keywords.get(task.loopKey)]
  for (const { text, location } of templatesIn([task.argumentSources, loop]))
    for (const [, name = ''] of MAY_NOT_MATTER.test(text) ? [] : text.matchAll(LEADING_CALL))
      try {
        routeLookup(name, { run, location })
      } catch (error) {
        if (!(error instanceof InputError)) throw error
        if (error instanceof MissingPlugin) return error.message
      }
  return undefined
}

const templatesIn = (value: unknown): Template[] =>
  value instanceof Template ? [value] : [...membersOf(value)].flatMap(([, member]) => templatesIn(member))
