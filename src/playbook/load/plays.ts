import path from 'node:path'
import { InputError } from '../../values/input-error.js'
import { dictOf, isDict, typeName, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { FatalError, runError } from '../errors.js'
import { handlersIn, listed, nodeIn, varsOf, type Node, type Play, type Step, type Task } from '../model.js'
import { findIn, isFile } from '../paths.js'
import { newPlayRun, type Run } from '../run/state.js'
import { templarFor } from '../run/task/lookup-context.js'
import { readVarsFiles } from '../variables/vars-files.js'
import { playValidation } from './argument-specs.js'
import { addPluginFolders } from './collections.js'
import { preferInterpreter } from './interpreter.js'
import { checkKeywords } from './keywords.js'
import { entering, renderStatic, type Loader } from './loader.js'
import { loadRoleList } from './roles.js'
import { loadSteps } from './steps.js'
import { collectionHint } from './unknown-names.js'

type PlaybookSource = Pick<Loader, 'problems' | 'trail' | 'loaded'> & {
  run: Run
  /** The `import_playbook` that led here. */
  parent?: Node
}

/** A playbook's plays, with those that it imports. `name` is a path, or `namespace.collection.playbook`. */
export async function loadPlaybook(name: string, origin: PlaybookSource): Promise<Play[]> {
  const file = playbookOfCollection(name, origin.run) ?? name
  const document = origin.run.sources.readYaml(file)
  addPlaybookFolder(origin.run, path.dirname(path.resolve(file)))
  return loadPlays(document, file, origin)
}

/** Takes up the collections and plugins that lie beside a playbook. */
export function addPlaybookFolder(run: Run, folder: string): void {
  run.collections.addPlaybookFolder(folder)
  addPluginFolders(run.plugins, folder)
  run.pythonPlugins.addBeside(folder)
}

export async function loadPlays(document: Value, file: string, origin: PlaybookSource): Promise<Play[]> {
  const { run, problems } = origin
  const start = locationOf(document) ?? { file, text: '', offset: 0 }
  if (document === null || (Array.isArray(document) && !document.length && !origin.parent))
    throw new FatalError(`The playbook ${file} is empty.`)
  if (!Array.isArray(document))
    throw new FatalError(
      `A playbook must be a list of plays, not a ${typeName(document)}. Start each with '- hosts:'.`,
      start,
    )
  const folder = path.dirname(path.resolve(file))

  const plays: Play[] = []
  for (const entry of document) {
    const load = (): Promise<Play[]> => {
      if (!isDict(entry)) throw new InputError(`A play must be a mapping, not a ${typeName(entry)}.`)
      const node = { keywords: entry, parent: origin.parent, location: locationOf(entry) }
      const play: Play = { ...node, folder, sections: [], handlers: [], roles: [], usedRoles: [] }
      const loader = entering({ ...origin, playRun: newPlayRun(run, play), loadSteps }, path.resolve(file))
      return importedName(entry) === undefined ? loadPlay(play, loader) : importPlaybook(play, loader)
    }
    plays.push(...((await problems.collect(load, locationOf(entry) ?? start)) ?? []))
  }
  return plays
}

const importedName = (entry: Dict): ReturnType<Dict['get']> =>
  entry.get('import_playbook') ??
  entry.get('ansible.builtin.import_playbook') ??
  entry.get('ansible.legacy.import_playbook')

function playbookOfCollection(name: string, run: Run): string | undefined {
  const found = isFile(name) ? undefined : run.collections.locate(name)
  return (
    found &&
    ['.yml', '.yaml'].map(end => path.join(found.folder, 'playbooks', ...found.name.split('.')) + end).find(isFile)
  )
}

/** An import's variables beat those of the plays in it. */
function takeImportVars(play: Play): void {
  if (play.parent)
    play.keywords = new Map(play.keywords).set('vars', new Map([...varsOf(play), ...varsOf(play.parent)]))
}

async function importPlaybook(entry: Play, loader: Loader): Promise<Play[]> {
  const { run } = loader.playRun
  checkKeywords(entry.keywords, 'playbook import', loader)
  takeImportVars(entry)
  const name = (await renderStatic(importedName(entry.keywords) ?? null, entry, loader)).trim()
  const file = findIn([entry.folder], name) ?? playbookOfCollection(name, run)
  if (!file) throw runError(`There is no playbook ${name} in ${entry.folder}.${collectionHint(name, run)}`)
  return loadPlaybook(file, { ...loader, run, parent: entry })
}

async function loadPlay(play: Play, loader: Loader): Promise<Play[]> {
  const { playRun } = loader
  const { keywords } = play
  checkKeywords(keywords, 'play', loader)
  if (!listed(keywords.get('hosts')).some(Boolean))
    throw new InputError("This play has no 'hosts'. Add 'hosts: localhost'.")
  if (keywords.has('user') && keywords.has('remote_user'))
    throw new InputError("This play has both 'user' and 'remote_user'. Remove 'user'.")
  checkPrompts(keywords)
  takeImportVars(play)
  await readVarsFiles(playRun, undefined, () => templarFor(playRun, play))

  await preferInterpreter(playRun)

  const stepsOf = (key: string): Promise<Step[]> => loadSteps(keywords.get(key), play, loader)
  const roles = await loadRoleList(keywords.get('roles'), play, loader)
  // These go before any roles that they have imported.
  const used = roles.map(block => block.role)
  if (!playRun.run.options.settings.privateRoleVars) play.roles.unshift(...used)
  play.usedRoles.unshift(...used)
  play.handlers.unshift(...used.flatMap(role => role.handlers), ...handlersIn(await stepsOf('handlers')))
  // Ansible's order of loading, which is that of the handlers and variables of imported roles.
  const [before, after, tasks] = [await stepsOf('pre_tasks'), await stepsOf('post_tasks'), await stepsOf('tasks')]
  play.sections = [before, [...roles, ...tasks], after]
  play.gatherFacts = factsTask(play, playRun.run)
  play.validation = await playValidation(play, loader)
  return [play]
}

const PROMPT_KEYS = ['name', 'prompt', 'default', 'private', 'confirm', 'encrypt', 'salt', 'salt_size', 'unsafe']

function checkPrompts(keywords: Dict): void {
  for (const entry of listed(keywords.get('vars_prompt')).filter(isDict)) {
    const key = [...entry.keys()].find(each => !PROMPT_KEYS.includes(String(each)))
    if (key !== undefined)
      throw new InputError(`vars_prompt takes no '${key}'. It takes ${PROMPT_KEYS.join(', ')}.`, locationOf(entry, key))
    if (!entry.has('name')) throw new InputError("Each entry of 'vars_prompt' needs a name.", locationOf(entry))
  }
}

function factsTask(play: Play, { options: { legacy, settings } }: Run): Task {
  const { keywords } = play
  const own = dictOf({ name: 'Gathering Facts', run_once: false, tags: keywords.has('tags') ? undefined : 'always' })
  const config = legacy ? settings.config : undefined
  const args = dictOf({
    gather_subset: keywords.get('gather_subset') ?? config?.given('DEFAULT_GATHER_SUBSET'),
    gather_timeout: keywords.get('gather_timeout') ?? config?.given('DEFAULT_GATHER_TIMEOUT'),
    fact_path: keywords.get('fact_path') ?? config?.given('DEFAULT_FACT_PATH'),
  })
  return {
    ...nodeIn(play, own),
    kind: 'task',
    action: 'gather_facts',
    spelling: 'gather_facts',
    argumentSources: [args],
  }
}
