import type { Templar } from '../../templating/templar.js'
import { InputError, type Location } from '../../values/input-error.js'
import { parseBoolean, toText } from '../../values/text.js'
import { OMIT, Template, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import type { Node } from '../model.js'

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

/** A name is only a label, so one that cannot be rendered is shown as it was written. */
export async function labelOf(name: Value, templar: Templar): Promise<string> {
  if (!(name instanceof Template)) return toText(name)
  return toText(await templar.resolve(name).catch(() => name))
}
