import { randomUUID } from 'node:crypto'
import path from 'node:path'
import { InputError } from '../../values/input-error.js'
import { parseBoolean, repr, toText } from '../../values/text.js'
import { isDict, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { FatalError } from '../errors.js'
import {
  emptyBlock,
  handlersIn,
  listed,
  nodeIn,
  varsOf,
  type Block,
  type Node,
  type Role,
  type Step,
} from '../model.js'
import { DISK, VARS_EXTENSIONS, filesNamed, type SourceFiles } from '../paths.js'
import { combined } from '../variables/layers.js'
import { roleValidation } from './argument-specs.js'
import { addPluginFolders } from './collections.js'
import { KEYWORDS, checkKeywords } from './keywords.js'
import { countStep, entering, renderStatic, type Loader } from './loader.js'
import { findRole, type FoundRole } from './role-search.js'

const PARTS = ['tasks', 'handlers', 'defaults', 'vars'] as const
type Part = (typeof PARTS)[number]

type RoleBlock = Block & { role: Role }

export type RoleRequest = { [Name in Part as `${Name}_from`]?: string | undefined } & {
  name: string
  keywords: Dict
  params: Dict
  /** The variables of the `include_role` or `import_role` that asks for it, if one does. */
  includeVars?: Dict
  allow_duplicates?: boolean
  rolespec_validate?: boolean
}

/** The entries of `roles` or of a role's `dependencies`. Any key that is no keyword is a parameter. */
export async function loadRoleList(list: Value | undefined, parent: Node, loader: Loader): Promise<RoleBlock[]> {
  const blocks: RoleBlock[] = []
  for (const entry of listed(list)) {
    const location = locationOf(entry) ?? locationOf(list)
    await loader.problems.collect(async () => {
      const written = isDict(entry) ? (entry.get('role') ?? entry.get('name') ?? galaxyName(entry)) : entry
      if (written == null) throw new InputError("This entry names no role. Add 'role: NAME'.")
      const pairs = isDict(entry) ? [...entry].filter(([key]) => key !== 'role' && key !== 'name') : []
      const keywords = new Map(pairs.filter(([key]) => KEYWORDS.role.has(String(key))))
      const params = new Map(pairs.filter(([key]) => !keywords.has(key)))
      checkKeywords(keywords, 'role', loader)
      const name = await renderStatic(written, parent, loader)
      blocks.push(await loadRole({ name, keywords, params }, nodeIn(parent, new Map(), location), loader))
    }, location)
  }
  return blocks
}

/** The name that ansible-galaxy installs a dependency's `src` under: `source[,version[,name]]`. */
function galaxyName(entry: Dict): string | undefined {
  const src = entry.get('src')
  if (typeof src !== 'string') return undefined
  const [source = '', , name] = src.split(',').map(part => part.trim())
  return name ?? (/:\/\/|@/.test(source) ? path.basename(source).replace(/\.(git|tar\.gz)$/, '') : source)
}

/** A role is a block of its dependencies, then its own tasks. */
export async function loadRole(request: RoleRequest, parent: Node, outer: Loader): Promise<RoleBlock> {
  const { run } = outer.playRun
  const { files: disk = DISK } = outer
  const found = findRole(request.name, parent, outer.playRun, disk)
  const loader = entering(outer, path.join(found.path, 'tasks', request.tasks_from ?? 'main'))
  // Each of its parts is a file to look for.
  countStep(loader, PARTS.length)
  addPluginFolders(run.plugins, found.path)
  run.pythonPlugins.addBeside(found.path)

  const filesOf = (part: Part): string[] => partFiles(found.path, part, request[`${part}_from`], disk)
  const variablesOf = (files: string[]): Dict =>
    combined(
      files.map(file => run.sources.readVariables(file, outer.files)),
      run.options.settings.mergesHashes,
    )
  const meta = variablesOf(filesNamed(path.join(found.path, 'meta/main'), disk))
  const { role: outerRole } = parent
  const role: Role = {
    ...found,
    uuid: randomUUID(),
    defaults: variablesOf(filesOf('defaults')),
    vars: variablesOf(filesOf('vars')),
    entryVars: varsOf(request),
    params: request.params,
    dependencies: [],
    handlers: [],
    parents: outerRole ? [...outerRole.parents, outerRole] : [],
    includers: outerRole ? [...outerRole.includers, ...(request.includeVars ? [outerRole] : [])] : [],
    collections: [...listed(found.collection), ...listed(meta.get('collections'))].map(toText),
    identity: identityOf(found, request),
    mayRepeat: request.allow_duplicates ?? parseBoolean(meta.get('allow_duplicates') ?? false) ?? false,
  }

  const keywords = new Map([...request.keywords].filter(([key]) => key !== 'vars'))
  const includerParams = request.includeVars && outerRole?.params
  const block = emptyBlock({ keywords, parent, location: parent.location, role, includerParams })
  const dependencies = await loadRoleList(meta.get('dependencies'), block, loader)
  role.dependencies = dependencies.map(each => each.role)
  const stepsOf = async (part: Part, node: Node): Promise<Step[]> => {
    const [file] = filesOf(part)
    return file ? loader.loadSteps(run.sources.readYaml(file, outer.files), node, loader) : []
  }
  role.handlers = [...role.dependencies.flatMap(each => each.handlers), ...handlersIn(await stepsOf('handlers', block))]

  const own: Block = { ...emptyBlock(nodeIn(block, new Map())), isRoleBody: true }
  const specs = variablesOf(filesNamed(path.join(found.path, 'meta/argument_specs'), disk))
  const validation =
    request.rolespec_validate === false
      ? []
      : roleValidation(specs.size ? specs : meta, request.tasks_from ?? 'main', own)
  own.body = [...validation, ...(await stepsOf('tasks', own))]
  block.body = [...dependencies, own]
  return Object.assign(block, { role })
}

/** As in Ansible it ends the run, even from a dynamic include, and no `rescue` catches it. */
export class MissingRoleFile extends FatalError {}

function partFiles(roleFolder: string, part: Part, from: string | undefined, disk: SourceFiles): string[] {
  const folder = path.resolve(roleFolder, part)
  const base = path.resolve(folder, from ?? 'main')
  if (!`${base}/`.startsWith(`${folder}/`))
    throw new FatalError(`${part}_from must name a file inside ${folder}, which '${from}' is not.`)
  const single = (from === undefined ? [...VARS_EXTENSIONS, ''] : ['', ...VARS_EXTENSIONS])
    .map(extension => base + extension)
    .find(file => disk.peek(file)?.isDirectory() === false)
  const files = single ? [single] : part === 'defaults' || part === 'vars' ? filesNamed(base, disk) : []
  // A role that has no such folder at all may be given any name.
  if (files.length || from === undefined || !disk.peek(folder)) return files
  throw new MissingRoleFile(`The role at ${roleFolder} has no ${part}/${from}.`)
}

/** The same role under another name, or with other parameters, runs again. */
function identityOf({ name, path: folder }: FoundRole, request: RoleRequest): string {
  const { keywords, params, includeVars } = request
  const sorted = (values: Dict): Value => [...values].sort(([a], [b]) => (String(a) < String(b) ? -1 : 1))
  const files = PARTS.map(part => request[`${part}_from`] ?? null)
  const written = [listed(keywords.get('when')), listed(keywords.get('tags')), sorted(varsOf(request))]
  return repr([name, folder, files, sorted(params), written, includeVars ? sorted(includeVars) : null])
}
