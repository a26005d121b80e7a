import type { RunEvent, TaskReport } from '../../playbook/events.js'
import { dictOf, type Dict } from '../../values/value.js'

/** A copy of a result, as Ansible hands it to a callback. */
export function resultFor({ result }: TaskReport): Dict {
  const copy = new Map(result({ withVariables: true }))
  copy.delete('failed')
  copy.delete('skipped')
  return copy
}

/** An include that succeeds has no `result` event. */
export function includeResult({ task, target }: Extract<RunEvent, { event: 'include' }>): Dict {
  return task.action === 'include_role'
    ? dictOf({ changed: false, include_args: dictOf({ name: target }) })
    : dictOf({ changed: false, include: target, include_args: new Map() })
}
