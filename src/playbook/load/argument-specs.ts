import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { OMIT, dictOf, isDict, type Dict, type Value } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { nodeIn, ownNameOf, type Node, type Play, type Task } from '../model.js'
import { filesNamed } from '../paths.js'
import { templarFor } from '../run/task/lookup-context.js'
import type { Loader } from './loader.js'

/** The task that checks a role's arguments, if `meta` specifies any for this entry point. */
export function roleValidation(meta: Dict, entryPoint: string, parent: Node): Task[] {
  const spec = specIn(meta, entryPoint)
  const { role } = parent
  if (!spec?.size || !role) return []
  const summary = spec.has('short_description') ? ` - ${toText(spec.get('short_description') ?? '')}` : ''
  const context = dictOf({ type: 'role', name: ownNameOf(role), argument_spec_name: entryPoint, path: role.path })
  const args = { provided_arguments: role.params, validate_args_context: context }
  return [validationTask(`'${entryPoint}'${summary}`, spec, args, parent)]
}

/** The task that checks a play's variables against the `.meta.yml` file beside its playbook. */
export async function playValidation(play: Play, loader: Loader): Promise<Task[]> {
  const { keywords, location } = play
  const written = keywords.get('validate_argspec')
  if (written == null || !location) return []
  const templar = templarFor(loader.playRun, play)
  const choice = await templar.resolve(written).catch((error: unknown) => {
    if (error instanceof InputError) error.location ??= locationOf(keywords, 'validate_argspec')
    throw error
  })
  if (!choice || choice === OMIT) return []
  // Only a boolean is a switch: the text 'no' names an entry.
  const chosen = choice === true ? await templar.resolve(keywords.get('name') ?? '') : choice
  if (!chosen || chosen === OMIT)
    throw new InputError(
      "'validate_argspec: true' looks up the play's name, and it has none. Name the play, or the entry in place of true.",
      locationOf(keywords, 'validate_argspec'),
    )
  const name = toText(chosen)
  const base = `${location.file.replace(/\.(ya?ml|json)$/, '')}.meta`
  const [path] = filesNamed(base)
  const spec = path && specIn(loader.playRun.run.sources.readVariables(path), name)
  if (!spec)
    throw new InputError(
      `'validate_argspec' needs an entry '${name}' under argument_specs in ${path ?? `${base}.yml`}.`,
      locationOf(keywords, 'validate_argspec'),
    )
  const context = dictOf({ type: 'play', name, argument_spec_name: name, path })
  return [validationTask(name, spec, { validate_args_context: context }, play)]
}

function specIn(meta: Dict, name: string): Dict | undefined {
  const specs = meta.get('argument_specs')
  const spec = isDict(specs) ? specs.get(name) : undefined
  return isDict(spec) ? spec : undefined
}

function validationTask(title: string, spec: Dict, args: Record<string, Value>, parent: Node): Task {
  const keywords = dictOf({ name: `Validating arguments against arg spec ${title}`, tags: 'always' })
  const argumentSources = [dictOf({ argument_spec: spec.get('options') ?? new Map(), ...args })]
  const action = 'validate_argument_spec'
  return { ...nodeIn(parent, keywords, locationOf(spec)), kind: 'task', action, spelling: action, argumentSources }
}
