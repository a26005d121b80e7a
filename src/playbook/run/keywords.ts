import { testCondition } from '../../templating/condition.js'
import type { Templar } from '../../templating/templar.js'
import { InputError, messageOf, type Location } from '../../values/input-error.js'
import { parseBoolean, toText } from '../../values/text.js'
import { OMIT, Template, isLazy, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { listed, settersOf, writtenArguments, type Node, type Task } from '../model.js'

interface Found {
  value: Value
  location?: Location
}

/** Shared by all unset keywords, for speed: a task is asked for a dozen keywords, and has few of them. */
const UNSET = Promise.resolve(undefined)

/** A keyword's rendered value, from the node itself or the nearest one around it that sets it. */
export function inherited(node: Node | undefined, keyword: string, templar: Templar): Promise<Found | undefined> {
  while (node && node.keywords.get(keyword) == null) node = node.parent
  if (!node) return UNSET
  const { keywords, parent } = node
  return templar
    .resolve(keywords.get(keyword) ?? null)
    .then(value =>
      value === OMIT ? inherited(parent, keyword, templar) : { value, location: locationOf(keywords, keyword) },
    )
}

const keywordReader =
  <T>(convert: (found: Found, keyword: string) => T) =>
  (node: Node, keyword: string, templar: Templar): Promise<T | undefined> => {
    const nearest = inherited(node, keyword, templar)
    return nearest === UNSET ? UNSET : nearest.then(found => found && convert(found, keyword))
  }

export const boolKeyword = keywordReader(({ value, location }, keyword): boolean => {
  const truth = parseBoolean(value ?? false)
  if (truth === undefined) throw new InputError(`'${keyword}' must be true or false.`, location)
  return truth
})

export const numberKeyword = keywordReader(({ value, location }, keyword): number | undefined => {
  if (value === null) return undefined
  const number = Number(toText(value).replace(/%$/, '') || NaN)
  if (Number.isNaN(number)) throw new InputError(`'${keyword}' must be a number.`, location)
  return number
})

/** A keyword that adds up from the play inwards, as one flat list. */
export async function accumulated(node: Node, keyword: string, templar: Templar): Promise<Value[]> {
  const values: Value[] = []
  for (const { keywords } of settersOf(node, keyword))
    values.push(...listed(await templar.resolve(keywords.get(keyword) ?? null)).flat())
  return values.filter(value => value !== OMIT && value !== null)
}

/** The first of a node's own conditions under `keyword` that does not hold. */
export async function firstFalse(
  { keywords }: Pick<Node, 'keywords'>,
  keyword: string,
  templar: Templar,
): Promise<Value | undefined> {
  for (const condition of listed(keywords.get(keyword)))
    if (!(await testCondition(templar, condition, locationOf(keywords, keyword))))
      return condition instanceof Template ? condition.text : condition
  return undefined
}

/** The first `when` that does not hold, from the outermost block inwards. */
export async function unmetCondition(node: Node, templar: Templar): Promise<Value | undefined> {
  for (const each of settersOf(node, 'when')) {
    const unmet = await firstFalse(each, 'when', templar)
    if (unmet !== undefined) return unmet
  }
  return undefined
}

/** A name is only a label, so one that cannot be rendered is shown as it was written. */
export async function labelOf(name: Value, templar: Templar): Promise<string> {
  if (!isLazy(name)) return toText(name)
  const label = await templar
    .resolve(name)
    .catch((error: unknown) => (name instanceof Template ? name : messageOf(error)))
  return label === OMIT ? '' : toText(label)
}

export function titleOf(task: Task, name: string): string {
  if (task.action === 'include_role') {
    const args = writtenArguments(task)
    return name.trim() || `${task.spelling} : ${toText(args.get('name') ?? args.get('role') ?? '')}`
  }
  const own = name.trim() || task.spelling
  return task.role ? `${task.role.name} : ${own}` : own
}
