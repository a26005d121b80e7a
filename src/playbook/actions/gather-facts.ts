import pMap from 'p-map'
import { InputError } from '../../values/input-error.js'
import { parseBoolean, repr, toText } from '../../values/text.js'
import { dictOf, isDict, type Dict, type Value } from '../../values/value.js'
import { listed } from '../model.js'
import { invokeModule } from '../run/task/invoke-module.js'
import { failedOutcome, hasFailed, isSet, isUnreachable, type Outcome } from '../run/task/outcome.js'
import { renderArguments, type TaskCall } from '../run/task/task-call.js'
import { callWithin } from '../run/task/timeout.js'
import { defineAction } from './define.js'

/** The fact by which `gathering = smart` knows that a host is done. */
export const GATHERED = '_ansible_facts_gathered'

const SETUP = /^(ansible\.(builtin|legacy)\.)?setup$/
const FOR_SETUP_ONLY = ['gather_subset', 'gather_timeout', 'filter']

export const gatherFacts = defineAction({
  name: 'gather_facts',
  summary: 'Gather facts, as a play does at its start',
  notes: [
    'It runs the modules of the setting facts_modules or the variable ansible_facts_modules: by default, setup.',
    "Any other argument goes to them, on top of each module's own module_defaults.",
  ],
  arguments: {
    parallel: { type: 'bool', description: 'Run the modules at the same time. The default, if there are several.' },
  },
  takesOthers: true,
  examples: "- gather_facts: {gather_subset: ['!all', network]}",

  async run({ parallel }, call, args) {
    const modules = await modulesOf(call)
    const isParallel = parseBoolean(
      (await variableOf(call, 'ansible_facts_parallel')) ?? parallel ?? modules.length > 1,
    )
    const gather = async (name: string): Promise<[string, Dict]> => {
      const run = (limited: TaskCall): Promise<Outcome> =>
        runModule(limited, name, args).then(result => ({ result }), failedOutcome)
      // Ansible can limit another module than setup only when it runs it in the background.
      const seconds = isParallel && !SETUP.test(name) ? Number(toText(args.get('gather_timeout') ?? 0)) : 0
      return [name, (await (seconds > 0 ? callWithin(seconds, call, run) : run(call))).result]
    }
    return combine(await pMap(modules, gather, { concurrency: isParallel ? Infinity : 1 }))
  },
})

const variableOf = ({ templar }: TaskCall, name: string): Promise<Value> =>
  templar.resolve(templar.variables.get(name) ?? null)

async function modulesOf(call: TaskCall): Promise<string[]> {
  const chosen =
    (await variableOf(call, 'ansible_facts_modules')) ?? call.run.options.settings.config.get('FACTS_MODULES')
  const names = listed(chosen).flatMap(each =>
    toText(each)
      .split(',')
      .flatMap(name => name.trim() || []),
  )
  if (!names.includes('smart')) return names
  const others = names.filter(name => name !== 'smart')
  const system = await variableOf(call, 'ansible_network_os')
  if (system && others.length === 0)
    throw new InputError(
      `No fact modules available for the network OS ${toText(system)}. Name one in ansible_facts_modules.`,
    )
  return system || others.some(name => SETUP.test(name)) ? others : [...others, 'ansible.legacy.setup']
}

async function runModule(call: TaskCall, name: string, given: Dict): Promise<Dict> {
  const { run } = call
  const { action, defaults } = call.findModule?.(name) ?? { action: name, defaults: [] }
  const isSetup = SETUP.test(name)
  const args = await renderArguments(call, defaults, [])
  for (const [key, value] of given) {
    if (value === null) continue
    if (isSetup || !FOR_SETUP_ONLY.includes(String(key))) args.set(key, value)
    else if (key !== 'gather_timeout' && !/^\[?'all'\]?$/.test(repr(value)))
      run.emit({ event: 'warning', message: `${key} is an argument of setup, so ${name} does not get it.` })
  }
  return invokeModule(call, action, args)
}

function combine(results: [string, Dict][]): Dict {
  const unreached = results.find(([, result]) => isUnreachable(result))
  if (unreached) return unreached[1]
  const failed = results.filter(([, result]) => hasFailed(result))
  const skipped = results.filter(([, result]) => !hasFailed(result) && isSet(result, 'skipped'))
  const facts = results
    .filter(each => !failed.includes(each) && !skipped.includes(each))
    .map(([, result]) => result.get('ansible_facts'))
    .filter(isDict)
    .reduce(mergeFacts, new Map())
  const warnings = results.flatMap(([, result]) => listed(result.get('warnings')))
  const whole = dictOf({ ansible_facts: facts.set(GATHERED, true), warnings: warnings.length ? warnings : undefined })
  const summary = (some: [string, Dict][]): string =>
    some.map(([name, result]) => `${name}: ${toText(result.get('msg') ?? '')}`).join(' ')
  if (skipped.length) whole.set('skipped_modules', new Map(skipped)).set('msg', `Skipped ${summary(skipped)}`)
  if (skipped.length && skipped.length === results.length) whole.set('skipped', true)
  // A failure is printed whole, and none of its facts is kept.
  if (failed.length)
    whole
      .set('ansible_facts', new Map())
      .set('failed', true)
      .set('failed_modules', new Map(failed))
      .set('msg', `Cannot gather facts with ${summary(failed)}`)
  return whole
}

/** Mappings merge. A later list goes on the end of an earlier one, which gives up the items that they share. */
function mergeFacts(under: Dict, over: Dict): Dict {
  const merged = new Map(under)
  for (const [key, value] of over) {
    const old = merged.get(key)
    if (Array.isArray(old) && Array.isArray(value)) {
      const later = new Set(value.map(each => repr(each)))
      merged.set(key, [...old.filter(each => !later.has(repr(each))), ...value])
    } else merged.set(key, isDict(old) && isDict(value) ? mergeFacts(old, value) : value)
  }
  return merged
}
