import { asList, present } from '../../../templating/convert.js'
import { onlyReads } from '../../../templating/legacy-hint.js'
import type { Templar } from '../../../templating/templar.js'
import { InputError } from '../../../values/input-error.js'
import { toText } from '../../../values/text.js'
import { OMIT, dictOf, isDict, typeName, type Dict, type Value } from '../../../values/value.js'
import { locationOf } from '../../../yaml/playbook.js'
import { lookupNamed } from '../../load/lookup-names.js'
import type { Node, Task } from '../../model.js'
import { checkVariableName } from '../../variables/names.js'
import { boolKeyword, inherited } from '../keywords.js'
import type { TaskCall } from './task-call.js'

/** The items of `loop` or `with_*`, or undefined for a task with neither. */
export async function itemsOf({ run, task, templar, context }: TaskCall): Promise<Value[] | undefined> {
  const { keywords, action, loopKey: key } = task
  const written = key === undefined ? null : (keywords.get(key) ?? null)
  if (key === undefined || written === null) return undefined
  try {
    if (key === 'loop') return await templar.hinting(each => listOf(written, each))
    const lookup = lookupNamed(key.slice('with_'.length), run)
    const lookUp = async (each: Templar): Promise<Value[]> => {
      // As in Ansible, what is omitted or undefined within a term matters only if the lookup hands it on.
      const terms = present(await each.deep(written))
      if (terms === OMIT) throw new InputError(`'${key}' cannot be omit. For no items, give [].`)
      const list = (Array.isArray(terms) ? terms : [terms]).filter(term => term !== OMIT)
      return asList(await each.resolve(await lookup(list, new Map(), { ...context, loopingAction: action }, each)))
    }
    return await (onlyReads(key.slice('with_'.length)) ? templar.hinting(lookUp) : lookUp(templar))
  } catch (error) {
    if (error instanceof InputError) error.location ??= locationOf(keywords, key)
    throw error
  }
}

async function listOf(written: Value, templar: Templar): Promise<Value[]> {
  const items = await templar.resolve(written)
  if (Array.isArray(items)) return items
  throw new InputError(`The loop value must be a list, not a ${typeName(items)}.`)
}

export function loopControlOf(task: Task): Node {
  const written = task.keywords.get('loop_control')
  return { keywords: isDict(written) ? written : new Map() }
}

export interface ItemCalls {
  at(index: number): TaskCall
  from(index: number): Generator<TaskCall>
}

/** The call for each item. `carried` is what earlier items have set and registered. */
export async function itemCallsOf(call: TaskCall, items: Value[], carried: Dict = new Map()): Promise<ItemCalls> {
  const variablesAt = await loopVariables(loopControlOf(call.task), items, call)
  const at = (index: number): TaskCall => {
    const variables = variablesAt(index)
    return {
      ...call,
      templar: call.templar.with(carried).with(variables),
      loopVariables: variables,
      position: index + 1,
    }
  }
  return {
    at,
    *from(first) {
      for (let index = first; index < items.length; index++) yield at(index)
    },
  }
}

async function loopVariables(control: Node, items: Value[], { templar }: TaskCall): Promise<(index: number) => Dict> {
  const nameUnder = async (keyword: string): Promise<string | undefined> => {
    const found = await inherited(control, keyword, templar)
    return found && checkVariableName(toText(found.value), found.location)
  }
  const [name = 'item', indexName] = [await nameUnder('loop_var'), await nameUnder('index_var')]
  const isExtended = await boolKeyword(control, 'extended', templar)
  const allitems = (await boolKeyword(control, 'extended_allitems', templar)) === false ? undefined : items
  const { length } = items
  return index => {
    const variables: Dict = new Map<string, Value>([
      [name, items[index] ?? null],
      ['ansible_loop_var', name],
    ])
    if (indexName) variables.set(indexName, index).set('ansible_index_var', indexName)
    if (!isExtended) return variables
    const place = { index: index + 1, index0: index, revindex: length - index, revindex0: length - index - 1 }
    const ends = {
      first: index === 0,
      last: index === length - 1,
      previtem: items[index - 1],
      nextitem: items[index + 1],
    }
    return variables.set('ansible_loop', dictOf({ allitems, length, ...place, ...ends }))
  }
}
