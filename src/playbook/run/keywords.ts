import { testCondition } from '../../templating/condition.js'
import type { Templar } from '../../templating/templar.js'
import { InputError, messageOf, type Location } from '../../values/input-error.js'
import { parseBoolean, toText } from '../../values/text.js'
import { OMIT, Template, isLazy, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { lineage, listed, writtenArguments, type Node, type Task } from '../model.js'

/** A keyword's rendered value, from the node itself or the nearest one around it that sets it. */
export async function inherited(
  node: Node,
  keyword: string,
  templar: Templar,
): Promise<{ value: Value; location?: Location } | undefined> {
  for (let at: Node | undefined = node; at; at = at.parent) {
    const written = at.keywords.get(keyword) ?? null
    const value = written === null ? OMIT : await templar.resolve(written)
    if (value !== OMIT) return { value, location: locationOf(at.keywords, keyword) }
  }
  return undefined
}

export async function flag(node: Node, keyword: string, templar: Templar): Promise<boolean | undefined> {
  const found = await inherited(node, keyword, templar)
  const value = found && parseBoolean(found.value ?? false)
  if (found && value === undefined) throw new InputError(`'${keyword}' must be true or false.`, found.location)
  return value
}

export async function amount(node: Node, keyword: string, templar: Templar): Promise<number | undefined> {
  const found = await inherited(node, keyword, templar)
  if (found?.value == null) return undefined
  const value = Number(toText(found.value).replace(/%$/, '') || NaN)
  if (Number.isNaN(value)) throw new InputError(`'${keyword}' must be a number.`, found.location)
  return value
}

/** A keyword that adds up from the play inwards, as one flat list. */
export async function accumulated(node: Node, keyword: string, templar: Templar): Promise<Value[]> {
  const values: Value[] = []
  for (const { keywords } of lineage(node).reverse())
    if (keywords.has(keyword)) values.push(...listed(await templar.resolve(keywords.get(keyword) ?? null)).flat())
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
  for (const each of lineage(node).reverse()) {
    const unmet = each.keywords.has('when') ? await firstFalse(each, 'when', templar) : undefined
    if (unmet !== undefined) return unmet
  }
  return undefined
}

/** A name is only a label, so one that cannot be rendered is shown as it was written. */
export async function labelOf(name: Value, templar: Templar): Promise<string> {
  if (!isLazy(name)) return toText(name)
  return toText(
    await templar.resolve(name).catch((error: unknown) => (name instanceof Template ? name : messageOf(error))),
  )
}

export function titleOf(task: Task, name: string): string {
  if (task.action === 'include_role') {
    const args = writtenArguments(task)
    return name.trim() || `${task.spelling} : ${toText(args.get('name') ?? args.get('role') ?? '')}`
  }
  const own = name.trim() || task.spelling
  return task.role ? `${task.role.name} : ${own}` : own
}
