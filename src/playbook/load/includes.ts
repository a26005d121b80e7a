import path from 'node:path'
import { checkArgumentNames, checkArguments } from '../../module/check-arguments.js'
import { InputError } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'
import { toText } from '../../values/text.js'
import { OMIT, isDict, isLazy, typeName, type Dict } from '../../values/value.js'
import { FILE_ARGUMENTS, ROLE_ARGUMENTS } from '../actions/include.js'
import { EXIT, FatalError, runError } from '../errors.js'
import {
  emptyBlock,
  lineage,
  nodeIn,
  varsOf,
  writtenArguments,
  type Block,
  type Node,
  type Origin,
  type Play,
  type Step,
  type Task,
} from '../model.js'
import { findIn, foldersOf } from '../paths.js'
import { checkKeywords } from './keywords.js'
import { entering, resolveStatic, type Loader } from './loader.js'
import { loadRole } from './roles.js'

export interface Inclusion {
  /** The file, or the role's name. */
  target: string
  steps: Step[]
}

/** Refuses arguments that could never work, before anything runs. */
export function checkInclude(task: Task): void {
  if (!task.argumentSources.every(isDict)) return
  const args = writtenArguments(task)
  const isRole = task.action.endsWith('_role')
  checkArgumentNames({ name: task.action, arguments: isRole ? ROLE_ARGUMENTS : FILE_ARGUMENTS }, args)
  if (!(isRole ? ['name', 'role'] : ['file', '_raw_params']).some(key => (args.get(key) ?? '') !== ''))
    throw new InputError(`${task.action} needs the name of a ${isRole ? 'role' : 'file'}.`)
  for (const [key, value] of args)
    if (String(key).endsWith('_from') && (Array.isArray(value) || isDict(value)))
      throw new InputError(`'${String(key)}' must name one file, but it is a ${typeName(value)}.`)
}

/** An import is a block: its keywords reach every task in it. */
export async function loadImport(task: Task, loader: Loader): Promise<Block> {
  if (task.loopKey)
    throw new InputError(`${task.action} cannot have a loop. Use ${task.action.replace('import', 'include')}.`)
  checkInclude(task)
  const args = writtenArguments(task)
  if (args.has('apply'))
    throw new InputError(`${task.action} takes no 'apply': its own keywords reach every task in it.`)
  for (const [name, value] of args) {
    const rendered = isLazy(value) ? await resolveStatic(value, task, loader) : value
    if (rendered === OMIT) args.delete(name)
    else args.set(name, rendered)
  }
  const block = emptyBlock({ ...nodeIn(task.parent ?? task, task.keywords, task.location), isImport: true })
  block.body = (await loadTarget(task, args, block, loader)).steps
  return block
}

/** Of a dynamic include's own keywords, only its variables reach the tasks in it. */
export function loadInclusion(
  task: Task,
  args: Dict,
  loopVariables: Dict,
  loader: Loader,
  origin?: Origin,
): Promise<Inclusion> {
  if (lineage(task).filter(node => node.params).length >= LIMITS.includeDepth)
    throw new InputError(
      `Includes nest more than ${LIMITS.includeDepth} deep. Does one include itself with no 'when' to end it?`,
    )
  const apply = args.get('apply') ?? new Map()
  if (!isDict(apply)) throw new InputError("'apply' must be a mapping of keywords.")
  checkKeywords(apply, 'block', loader)
  const params = new Map([...varsOf(task), ...loopVariables])
  return loadTarget(task, args, { ...nodeIn(task.parent ?? task, apply, task.location), params, origin }, loader)
}

async function loadTarget(task: Task, args: Dict, parent: Node, loader: Loader): Promise<Inclusion> {
  const { run, play } = loader.playRun
  if (task.action.endsWith('_role')) {
    const signature = { name: task.action, arguments: ROLE_ARGUMENTS }
    const given = checkArguments(signature, args, { env: run.options.env, markSecret: () => undefined })
    // Once it is set, either way, the setting decides for includes too.
    const isPrivate = run.options.settings.config.given('DEFAULT_PRIVATE_ROLE_VARS') ?? task.action === 'include_role'
    const isPublic = given.public ?? !isPrivate
    const includeVars = parent.params ?? varsOf(task)
    const request = { ...given, includeVars, keywords: new Map(), params: new Map() }
    const block = await loadRole(request, parent, loader)
    freeInnerHandlers(block, play)
    // Only now, so that it comes after any role that it imports.
    if (isPublic) play.roles.push(block.role)
    play.usedRoles.push(block.role)
    play.handlers.push(...block.role.handlers)
    return { target: given.name, steps: [block] }
  }
  const name = toText(args.get('file') ?? args.get('_raw_params') ?? '').trim()
  if (!name) throw new InputError(`${task.action} needs the name of a file.`)
  const folders = [...new Set([...nearFolders(task), play.folder, path.join(play.folder, 'tasks')])]
  const file = findIn(folders, name, loader.files)
  if (!file) throw runError(`Could not find or access '${name}'. It is not in ${folders.join(', ')}.`, task.location)
  const content = run.sources.readYaml(file, loader.files)
  if (content !== null && !Array.isArray(content)) {
    const location = { file, text: run.sources.readText(file, loader.files), offset: 0 }
    // For an include this fails only its hosts, as a missing file does.
    const status = task.action === 'import_tasks' ? EXIT.unreadable : EXIT.error
    throw new FatalError(`${name} must hold a list of tasks, not a ${typeName(content)}.`, location, status)
  }
  return { target: file, steps: await loader.loadSteps(content, parent, entering(loader, file)) }
}

/**
 * The conditions around a role do not reach the handlers of the roles that it imports. Those may win over namesakes,
 * and so answer for hosts that skip this role.
 */
function freeInnerHandlers(roleBlock: Block, play: Play): void {
  const outer = lineage(roleBlock).slice(1)
  const conditional = outer.slice(0, outer.indexOf(play)).filter(node => node.keywords.has('when'))
  if (conditional.length === 0) return
  const copies = new Map<Node, Node>([[play, play]])
  const copyOf = (node: Node): Node => {
    const keywords = conditional.includes(node) ? new Map(node.keywords).set('when', null) : node.keywords
    const copy = copies.get(node) ?? { ...node, keywords, parent: node.parent && copyOf(node.parent) }
    copies.set(node, copy)
    return copy
  }
  for (const handler of play.handlers)
    if (handler.parent && lineage(handler).includes(roleBlock)) handler.parent = copyOf(handler.parent)
}

/** In a role, its own tasks folder comes first, except for an import in a file that was itself included or imported. */
function nearFolders(task: Task): string[] {
  const { role } = task
  const own = foldersOf(task)
  if (!role) return own
  const [handlers, tasks] = [path.join(role.path, 'handlers'), path.join(role.path, 'tasks')]
  const top = own[0]?.startsWith(handlers) ? handlers : tasks
  // Two files are always there: the role's entry point, and the file that uses the role.
  const files = new Set(lineage(task).flatMap(node => (node.role === role ? (node.location?.file ?? []) : [])))
  return task.action === 'import_tasks' && files.size > 2
    ? [...own, top, tasks, role.path]
    : [top, ...own, tasks, role.path]
}
