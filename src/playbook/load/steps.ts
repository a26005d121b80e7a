import { InputError } from '../../values/input-error.js'
import { isDict, typeName, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { isDynamicInclude } from '../actions/include.js'
import { emptyBlock, nodeIn, type Block, type Node, type Step } from '../model.js'
import { checkInclude, loadImport } from './includes.js'
import { checkKeywords } from './keywords.js'
import { countStep, type Loader } from './loader.js'
import { loadTask } from './task.js'

/** An invalid step is left out, and its error is added to `loader.problems`. */
export async function loadSteps(list: Value | undefined, parent: Node, loader: Loader): Promise<Step[]> {
  const { problems } = loader
  if (list != null && !Array.isArray(list))
    problems.add(
      new InputError(`Expected a list of tasks, but found a ${typeName(list)}.`),
      locationOf(list) ?? parent.location,
    )
  const steps: Step[] = []
  for (const entry of Array.isArray(list) ? list : []) {
    const step = await problems.collect(() => loadStep(entry, parent, loader), locationOf(entry) ?? locationOf(list))
    if (step) steps.push(step)
  }
  return steps
}

function loadStep(entry: Value, parent: Node, loader: Loader): Step | Promise<Step> {
  countStep(loader)
  if (!isDict(entry)) throw new InputError(`A task must be a mapping, not a ${typeName(entry)}.`)
  if (['block', 'rescue', 'always'].some(key => entry.has(key))) return loadBlock(entry, parent, loader)
  const task = loadTask(entry, parent, loader)
  if (isDynamicInclude(task)) checkInclude(task)
  return task.action === 'import_tasks' || task.action === 'import_role' ? loadImport(task, loader) : task
}

async function loadBlock(keywords: Dict, parent: Node, loader: Loader): Promise<Block> {
  if (!keywords.has('block'))
    throw new InputError("'rescue' and 'always' need a 'block' beside them, under the same dash.")
  checkKeywords(keywords, 'block', loader)
  const block = emptyBlock(nodeIn(parent, keywords, locationOf(keywords)))
  block.body = await loadSteps(keywords.get('block'), block, loader)
  block.rescue = await loadSteps(keywords.get('rescue'), block, loader)
  block.always = await loadSteps(keywords.get('always'), block, loader)
  return block
}
