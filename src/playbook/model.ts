import type { Location } from '../values/input-error.js'
import type { Dict, Value } from '../values/value.js'

/** Anything that carries keywords and hands them down: a play, a block, a task. */
export interface Node {
  keywords: Dict
  parent?: Node
  location?: Location
}

export interface Task extends Node {
  kind: 'task'
  /** The module or action, by its own name, and as the user spelt it. */
  action: string
  spelling: string
  /** Mappings of arguments, or templates that give one; later ones win. */
  argumentSources: Value[]
}

export type Step = Task

export interface Play extends Node {
  /** The folder of the playbook that it is written in. */
  folder: string
  steps: Step[]
}

/** A node and all that it lies in, innermost first. */
export function lineage(node: Node): Node[] {
  const nodes: Node[] = []
  for (let at: Node | undefined = node; at; at = at.parent) nodes.push(at)
  return nodes
}

/** A keyword that may be one item or a list, as a list. */
export const listed = (value: Value | undefined): Value[] =>
  value == null ? [] : Array.isArray(value) ? value : [value]
