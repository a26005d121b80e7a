import { RECREATE_ARGUMENT } from '../../src/families/kubernetes/arguments/object.js'
import { OC_ARGUMENTS, OC_NAMESPACE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { envelopeOfGet } from '../../src/families/openshift/oc/envelope.js'
import { withEdits, type PathEdit } from '../../src/families/openshift/oc/path-edits.js'
import { runOcTask } from '../../src/families/openshift/oc/task.js'
import { manifestsIn } from '../../src/kube/object/manifests.js'
import { describe, nameOf, type Target } from '../../src/kube/object/resource.js'
import { withoutExported } from '../../src/kube/object/server-fields.js'
import { defineModule } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import { textAt, toJson, type Json, type JsonObject } from '../../src/values/json.js'
import { toText } from '../../src/values/text.js'
import { readPlaybookYaml } from '../../src/yaml/playbook.js'

const ARGUMENTS = {
  state: { type: 'str', default: 'present', choices: ['present'], description: 'There is no other.' },
  ...OC_NAMESPACE,
  kind: { type: 'str', required: true, description: 'Any of its names, in any letter case.' },
  name: { type: 'str', required: true, description: 'The name of the object, which must exist.' },
  content: { type: 'dict', description: 'Paths such as a.b[0].c, each with the value to put there.' },
  edits: {
    type: 'list',
    elements: 'dict',
    description: 'Edits, made in order.',
    options: {
      key: { type: 'str', required: true, description: 'The path.' },
      value: { type: 'value', required: true, description: 'Text is read as YAML. A null removes a key.' },
      value_type: { type: 'str', default: '', description: 'str keeps text as it is; bool insists on a boolean.' },
      action: {
        type: 'str',
        default: 'put',
        choices: ['put', 'append', 'update'],
        description:
          'append adds an item that a list lacks. update merges into a mapping, or replaces or adds an item.',
      },
      index: { type: 'int', description: 'For update: the position of the item to replace.' },
      curr_value: { type: 'raw', description: 'For update: the item to replace. Text is read as YAML.' },
      curr_value_format: { type: 'str', description: 'Accepted for old playbooks; YAML covers JSON.' },
    },
  },
  separator: { type: 'str', default: '.', description: 'What divides a path. Use # for keys that have dots.' },
  file_name: { type: 'path', description: 'A manifest of the object, to edit and apply. The file stays as it is.' },
  file_format: {
    type: 'str',
    default: 'yaml',
    description: 'Accepted for old playbooks; both yaml and json are read.',
  },
  force: { type: 'bool', default: false, description: 'The same as recreate: true.' },
  ...RECREATE_ARGUMENT,
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'oc_edit',
  summary: 'Edit fields of an object, by their paths',
  arguments: ARGUMENTS,
  exclusive: [['content', 'edits']],
  requiredOneOf: [['content', 'edits']],
  supportsCheckMode: true,
  returns: ocReturns(
    '{returncode, cmd, results}, whose results is [the object]. Unchanged, {returncode, updated: false}.',
  ),
  examples: `
- oc_edit:
    namespace: shop
    kind: dc
    name: web
    content:
      spec.template.spec.containers[0].image: registry.example.com/web:2`,

  run: (args, ctx) =>
    runOcTask(args, ctx, async task => {
      const edits = editsOf(args)
      const edit = (object: JsonObject): JsonObject => withEdits(object, edits, args.separator)
      const target = await task.named(args.kind, args.name)
      if (args.file_name) {
        await task.existing(target)
        await task.apply([withoutExported(edit(manifestOf(target, ctx.files.loadText(args.file_name))))])
      }
      const object = await (args.file_name ? task.get(target) : task.edit(target, edit))
      return task.changed ? envelopeOfGet(target, object) : { returncode: 0, updated: false }
    }),
})

function manifestOf(target: Target, { file, text }: Record<'file' | 'text', string>): JsonObject {
  const [manifest, ...others] = manifestsIn(text, file)
  const namespace = textAt(manifest, 'metadata', 'namespace') || target.namespace
  const isIt = manifest?.kind === target.resource.kind && nameOf(manifest) === target.name
  if (!isIt || others.length || (target.namespace && namespace !== target.namespace))
    throw new InputError(`${file} must hold ${describe(target)}, and nothing else.`)
  return manifest
}

function editsOf({ content = {}, edits = [] }: Args): PathEdit[] {
  return [
    ...Object.entries(content).map(([key, value = null]) => ({ key, value })),
    ...edits.map(({ key, value, value_type: type, action, index, curr_value: current }) => ({
      key,
      value: typed(key, type.includes('str') && typeof value === 'boolean' ? toText(value) : toJson(value), type),
      action,
      index,
      current: current === undefined ? undefined : typed(key, current, ''),
    })),
  ]
}

function typed(key: string, value: Json, type: string): Json {
  if (type.includes('str')) return typeof value === 'number' ? String(value) : value
  const parsed = typeof value === 'string' && value ? toJson(readPlaybookYaml(value, `the value for ${key}`)) : value
  if (type.includes('bool') && typeof parsed !== 'boolean')
    throw new InputError(`The value for ${key} is not a boolean, though value_type says so.`)
  return parsed
}
