import { toText } from '../../../values/text.js'
import { OMIT, UndefinedError, isDict, typeName, type Value } from '../../../values/value.js'
import { listed, settersOf } from '../../model.js'
import type { TaskCall } from './task-call.js'

/** The process's environment, with the task's laid over it. */
export async function environmentOf(call: TaskCall): Promise<NodeJS.ProcessEnv> {
  const { env } = call.run.options
  return settersOf(call.task, 'environment').length || call.env ? { ...env, ...(await ownEnvironmentOf(call)) } : env
}

/** Each `environment`, from the play inwards. */
export async function ownEnvironmentOf({ run, task, templar, env }: TaskCall): Promise<Record<string, string>> {
  if (env) return env
  const written = settersOf(task, 'environment').flatMap(({ keywords }) => listed(keywords.get('environment')))

  // An entry may build on facts that are yet to be gathered. Ansible leaves it out and keeps the others.
  const render = (value: Value): Promise<Value> =>
    templar.resolve(value).catch((error: unknown) => {
      const isGathering = task.action === 'gather_facts' || task.action === 'setup'
      if (error instanceof UndefinedError && (isGathering || error.message.includes('ansible_env'))) return OMIT
      throw error
    })
  const entries = new Map<string, string>()
  const add = (name: unknown, value: Value): unknown => value !== OMIT && entries.set(String(name), toText(value))
  for (const item of written) {
    if (isDict(item)) {
      for (const [name, value] of item) add(name, await render(value))
      continue
    }
    for (const mapping of listed(await render(item)).flat()) {
      if (isDict(mapping)) mapping.forEach((value, name) => add(name, value))
      else if (mapping !== OMIT && mapping !== null) {
        const message = `An entry of 'environment' is a ${typeName(mapping)} and not a mapping, so it is left out.`
        run.emit({ event: 'warning', message })
      }
    }
  }
  return Object.fromEntries(entries)
}
