import type { Doubts } from '../machine/doubts.js'
import type { Location } from '../values/input-error.js'
import { isDict, type Dict, type Value } from '../values/value.js'

/** Anything that carries keywords and hands them down: a play, a role, a block, an import, a task. */
export interface Node {
  keywords: Dict
  parent?: Node
  location?: Location
  /** The role that it is written in. */
  role?: Role
  /** A dynamic include's variables, which beat `set_fact`. */
  params?: Dict
  /** On a role that another includes or imports: that one's parameters, which beat the include's variables. */
  includerParams?: Dict
  /** It stands for an `import_tasks` or an `import_role`. */
  isImport?: boolean
  /** Set on what a dynamic include loads during a forecast. */
  origin?: Origin
}

export interface Origin {
  /** The include's own doubts, and those about the files that it read. */
  doubts: Doubts
  /** Some of it was read from a file that an earlier task only would have written. */
  isWouldBe: boolean
}

export interface Task extends Node {
  kind: 'task'
  /** The module or action, by its own name, and as the user spelt it. */
  action: string
  spelling: string
  /** Mappings of arguments, or templates that give one; later ones win. */
  argumentSources: Value[]
  /** `loop`, or such as `with_items`. */
  loopKey?: string
  /** The Python action plugin that runs it, by the name that Ansible's loader knows. */
  plugin?: { name: string; file: string }
  /** What must be installed before it can run. */
  refusal?: string
  /** Set if the module's name is a template. The arguments are as written: how they are read depends on the module. */
  templated?: { name: Value; given: Value[] }
}

/** A block as written, or an import or a role, which behave as one. */
export interface Block extends Node {
  kind: 'block'
  body: Step[]
  rescue: Step[]
  always: Step[]
  /** It holds the tasks of `role`, less those of its dependencies. */
  isRoleBody?: boolean
}

export type Step = Task | Block

/** One use of a role. */
export interface Role {
  /** As Ansible shows it: with its collection, and with any folders that the user wrote. */
  name: string
  path: string
  uuid: string
  collection?: string
  defaults: Dict
  vars: Dict
  /** The `vars` of its entry in `roles` or `dependencies`. */
  entryVars: Dict
  params: Dict
  dependencies: Role[]
  /** Those of its dependencies, then its own. */
  handlers: Task[]
  /** The roles that depend on it or include it, outermost first. */
  parents: Role[]
  /** Those of `parents` that include or import a role, and do not merely depend on one. */
  includers: Role[]
  /** Where its own short names are looked up. */
  collections: string[]
  /** Unless `mayRepeat`, a host skips a role whose identity it has already run. */
  identity: string
  mayRepeat: boolean
}

export interface Play extends Node {
  /** The folder of the playbook that it is written in. */
  folder: string
  gatherFacts?: Task
  /** The check that `validate_argspec` asks for. */
  validation?: Task[]
  /** `pre_tasks`, then roles and `tasks`, then `post_tasks`. Handlers run after each. */
  sections: Step[][]
  /** This and the lists of roles grow as roles are included. */
  handlers: Task[]
  /** The roles whose variables the whole play sees. */
  roles: Role[]
  /** Each use of a role that the play lists, imports or includes. */
  usedRoles: Role[]
}

/** A node and its ancestors, innermost first. */
export function lineage(node: Node): Node[] {
  const nodes: Node[] = []
  for (let at: Node | undefined = node; at; at = at.parent) nodes.push(at)
  return nodes
}

/** Those of a node's lineage that have a keyword, outermost first. */
export function settersOf(node: Node, keyword: string): Node[] {
  const outer = node.parent ? settersOf(node.parent, keyword) : []
  return node.keywords.has(keyword) ? outer.concat(node) : outer
}

/** The tasks of some steps, in the order of writing. */
export const tasksIn = (steps: Step[]): Task[] =>
  steps.flatMap(step => (step.kind === 'task' ? step : tasksIn([...step.body, ...step.rescue, ...step.always])))

/** Each task of a block is a handler by itself, so its `rescue` and `always` are never reached. */
export const handlersIn = (steps: Step[]): Task[] =>
  steps.flatMap(step => (step.kind === 'task' ? step : handlersIn(step.body)))

/** A role's name without its collection. */
export const ownNameOf = ({ name, collection }: Role): string => name.slice(collection ? collection.length + 1 : 0)

/** A keyword that may be one item or a list, as a list. */
export const listed = (value: Value | undefined): Value[] =>
  value == null ? [] : Array.isArray(value) ? value : [value]

export function varsOf({ keywords }: Pick<Node, 'keywords'>): Dict {
  const vars = keywords.get('vars')
  return isDict(vars) ? vars : new Map()
}

/** The arguments that are known without rendering anything. */
export const writtenArguments = (task: Task): Dict =>
  new Map(task.argumentSources.filter(isDict).flatMap(source => [...source]))

/** A child node with more keywords. */
export const nodeIn = (parent: Node, keywords: Dict, location = parent.location): Node => ({
  keywords,
  parent,
  location,
  role: parent.role,
})

export const emptyBlock = (node: Node): Block => ({ ...node, kind: 'block', body: [], rescue: [], always: [] })
