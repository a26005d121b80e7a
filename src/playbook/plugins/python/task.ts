import path from 'node:path'
import { lineAndColumn } from '../../../values/input-error.js'
import { toText } from '../../../values/text.js'
import { Template, dictOf, isDict, isLazy, type Dict, type Value } from '../../../values/value.js'
import { lineage, listed, ownNameOf, varsOf } from '../../model.js'
import { accumulated, boolKeyword, inherited, labelOf, numberKeyword } from '../../run/keywords.js'
import { ownEnvironmentOf } from '../../run/task/environment.js'
import { isTaskChecked, isTaskDiffed } from '../../run/task/modes.js'
import type { TaskCall } from '../../run/task/task-call.js'

const FLAGS = ['become', 'run_once', 'ignore_errors', 'ignore_unreachable', 'delegate_facts']

/** The attributes of Ansible's task, role and play, for worker/actions.py. */
export async function attributesOf(call: TaskCall, args: Dict): Promise<Dict> {
  const { play, task, templar } = call
  const { role, location } = task
  const own = dictOf({
    name: await labelOf(task.keywords.get('name') ?? '', templar),
    action: task.spelling,
    args,
    check_mode: await isTaskChecked(call),
    diff: await isTaskDiffed(call),
    no_log: call.isCensored,
    async_val: (await numberKeyword(task, 'async', templar)) ?? 0,
    delegate_to: call.delegate?.name,
    environment: [dictOf(await ownEnvironmentOf(call))],
    // A keyword that cannot be rendered yet is no reason for the action to fail.
    tags: await accumulated(task, 'tags', templar).catch(() => []),
    become_user: (await inherited(task, 'become_user', templar).catch(() => undefined))?.value,
    vars: asWritten(
      new Map(
        lineage(task)
          .toReversed()
          .flatMap(node => [...varsOf(node)]),
      ),
    ),
    register: task.keywords.has('register') ? asWritten(task.keywords.get('register')) : undefined,
    loop: task.loopKey && asWritten(task.keywords.get(task.loopKey)),
    when: listed(asWritten(task.keywords.get('when'))),
  })
  for (const flag of FLAGS) own.set(flag, (await boolKeyword(task, flag, templar).catch(() => false)) ?? false)
  const hosts = listed(asWritten(play.keywords.get('hosts')))
  return dictOf({
    task: own,
    place: location ? `${path.resolve(location.file)}:${lineAndColumn(location).line}` : '',
    play: dictOf({ name: asWritten(play.keywords.get('name')) ?? hosts.map(each => toText(each)).join(','), hosts }),
    role:
      role &&
      dictOf({
        _role_name: ownNameOf(role),
        _role_collection: role.collection,
        _role_path: role.path,
        _default_vars: asWritten(role.defaults),
        _role_vars: asWritten(role.vars),
      }),
  })
}

/** With each template as its text. A vault is not opened for this. */
function asWritten(value: Value = null): Value {
  if (isLazy(value)) return value instanceof Template ? value.text : null
  if (isDict(value)) return new Map(Array.from(value, ([key, member]) => [key, asWritten(member)]))
  return Array.isArray(value) ? value.map(item => asWritten(item)) : value
}
