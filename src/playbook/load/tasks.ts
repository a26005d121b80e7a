import type { Registry } from '../../module/registry.js'
import { suggest } from '../../values/suggest.js'
import { toText } from '../../values/text.js'
import { Template, isDict, typeName, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { ACTIONS, findAction } from '../actions/index.js'
import { EXIT, FatalError, fatally } from '../errors.js'
import type { Node, Step, Task } from '../model.js'
import type { Sources } from '../sources.js'
import { splitWords } from './key-value.js'
import { TASK_KEYWORDS, UNSUPPORTED_KEYWORDS } from './keywords.js'

export interface Loader {
  sources: Sources
  registry: Registry
}

export function loadSteps(list: Value | undefined, parent: Node, loader: Loader): Step[] {
  if (list == null) return []
  if (!Array.isArray(list))
    throw new FatalError(
      `Expected a list of tasks, but found a ${typeName(list)}.`,
      locationOf(list) ?? parent.location,
    )
  return list.map(entry => {
    if (isDict(entry)) return loadTask(entry, parent, loader)
    throw new FatalError(`A task must be a mapping, not a ${typeName(entry)}.`, locationOf(list))
  })
}

function loadTask(keywords: Dict, parent: Node, loader: Loader): Task {
  const location = locationOf(keywords)
  const others = Array.from(keywords.keys(), String).filter(key => !TASK_KEYWORDS.has(key))
  const resolve = (name: string): string | undefined => (findAction(name) ?? loader.registry.find(name))?.name
  const [spelling, second] = others.filter(resolve)
  const stray = others.find(key => !resolve(key))

  if (stray !== undefined) {
    const where = locationOf(keywords, stray)
    if (UNSUPPORTED_KEYWORDS.has(stray) || stray.startsWith('with_'))
      throw new FatalError(`The keyword '${stray}' is not supported.`, where)
    if (spelling)
      throw new FatalError(
        `'${stray}' is not a valid keyword for a task.${suggest(stray, TASK_KEYWORDS) || ' If it is an argument, indent it.'}`,
        where,
      )
    const advice = suggest(stray, [...ACTIONS.map(action => action.name), ...loader.registry.names])
    throw new FatalError(`There is no module '${stray}'.${advice} 'trueup doc' lists them all.`, where)
  }
  if (!spelling) throw new FatalError('This task names no module.', location)
  if (second)
    throw new FatalError(
      `This task names two modules, ${spelling} and ${second}. Start each with its own dash.`,
      location,
    )

  const where = locationOf(keywords, spelling)
  const own = fatally(
    EXIT.unreadable,
    () =>
      readArguments(keywords.get(spelling) ?? null, loader.sources, where, loader.registry.find(spelling)?.freeForm),
    where,
  )
  const argumentSources = [keywords.get('args') ?? null, own].filter(source => source !== null)
  return { kind: 'task', keywords, parent, location, spelling, action: resolve(spelling) ?? spelling, argumentSources }
}

/** A mapping, a template that gives one, or `k=v` pairs. */
function readArguments(value: Value, sources: Sources, location: Task['location'], freeForm?: string[]): Value {
  if (value === null || isDict(value)) return value
  if (freeForm) return new Map([['_raw_params', value]])
  const words = splitWords(toText(value))
  if (value instanceof Template && words.length === 1 && !words[0]?.key) return value
  return new Map(
    words.map(({ key, value: text = '' }) => {
      if (key === undefined)
        throw new FatalError('This module takes only named arguments, as a mapping or as key=value.', location)
      return [key, sources.author(text, location)]
    }),
  )
}
