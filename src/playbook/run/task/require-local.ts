import os from 'node:os'
import type { Templar } from '../../../templating/templar.js'
import { InputError } from '../../../values/input-error.js'
import { parseBoolean, toText } from '../../../values/text.js'
import type { Value } from '../../../values/value.js'
import type { Node } from '../../model.js'
import { inherited } from '../keywords.js'
import type { RunOptions } from '../state.js'

/** Refuses a module that Ansible would run on another machine or as another user. `templar` sees that host's variables. */
export async function requireLocal(task: Node, host: string, templar: Templar, options: RunOptions): Promise<void> {
  const connection = toText(await templar.resolve(templar.variables.get('ansible_connection') ?? null))
  if (!/^(ansible\.(builtin|legacy)\.)?local$/.test(connection)) {
    const advice = "If it is meant to run here, set 'connection: local' or ansible_connection=local, or give -c local."
    throw new InputError(
      `The host ${host} uses the connection '${connection}', and trueup runs tasks on this machine only. ${advice}`,
      task.location,
    )
  }
  await requireOwnUser(task, templar, options)
}

export async function requireOwnUser(task: Node, templar: Templar, options: RunOptions): Promise<void> {
  const setting = async (keyword: string): Promise<Value | undefined> => {
    const variable = templar.variables.get(`ansible_${keyword}`)
    return variable == null ? (await inherited(task, keyword, templar))?.value : templar.resolve(variable)
  }
  if (parseBoolean((await setting('become')) ?? options.become) === false) return
  const user = toText((await setting('become_user')) ?? options.becomeUser)
  const uid = process.getuid?.()
  if (user === (uid === 0 ? 'root' : String(uid)) || (user !== 'root' && user === os.userInfo().username)) return
  throw new InputError(
    `'become' as another user (${user}) is not supported. Remove it, or run trueup as that user.`,
    task.location,
  )
}
