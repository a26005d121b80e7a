import { refuseBlank } from '../../src/families/kubernetes/arguments/blank.js'
import { RECREATE_ARGUMENT } from '../../src/families/kubernetes/arguments/object.js'
import {
  OC_ARGUMENTS,
  OC_NAMESPACE,
  OC_STATE,
  ocNamespace,
  ocReturns,
} from '../../src/families/openshift/oc/arguments.js'
import { envelope, envelopeOfGet, listOf, ocCommand } from '../../src/families/openshift/oc/envelope.js'
import { resolveKinds } from '../../src/families/openshift/oc/kinds.js'
import { runOcTask, type OcTask } from '../../src/families/openshift/oc/task.js'
import { locate } from '../../src/families/openshift/template/instantiate.js'
import { manifestsIn } from '../../src/kube/object/manifests.js'
import { describe, targetOf, type Resource, type Target } from '../../src/kube/object/resource.js'
import { withoutExported } from '../../src/kube/object/server-fields.js'
import { isProject } from '../../src/kube/write/project.js'
import { defineModule, type ModuleContext } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import { dig, textAt, type JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  ...OC_STATE,
  ...OC_NAMESPACE,
  kind: {
    type: 'str',
    required: true,
    description: 'Any of its names, in any letter case; several, as in svc,route; or all.',
  },
  name: { type: 'str', description: 'present needs it.' },
  files: { type: 'list', elements: 'path', description: 'Manifests to apply.' },
  content: { type: 'dict', description: '{path, data}, whose data is the manifest. No file is written at path.' },
  selector: { type: 'str', description: 'A label selector, for list and absent.' },
  field_selector: { type: 'str', description: 'A field selector, for list and absent.' },
  all_namespaces: { type: 'bool', default: false, description: 'Select in every namespace.' },
  delete_after: { type: 'bool', default: false, description: 'Delete the files once they are applied.' },
  force: { type: 'bool', default: false, description: 'The same as recreate: true.' },
  ...RECREATE_ARGUMENT,
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'oc_obj',
  summary: 'Apply, delete or read objects of any kind',
  notes: ['Objects are updated in place, as by oc_process, and keep what controllers and others have set.'],
  arguments: ARGUMENTS,
  exclusive: [
    ['content', 'files'],
    ['selector', 'name'],
    ['field_selector', 'name'],
  ],
  supportsCheckMode: true,
  returns: ocReturns(
    '{returncode, cmd, results}, whose results is [the object], [{}] if it is missing, or with no name [a List]. ' +
      'When present changes nothing, it is the object itself.',
  ),
  examples: `
- oc_obj: {namespace: shop, kind: dc, name: web, files: [web.yml]}

- oc_obj: {state: list, namespace: shop, kind: pods, selector: app=web}
  register: pods`,

  run: (args, ctx) =>
    runOcTask(args, ctx, task => (args.state === 'present' ? apply(task, args, ctx) : listOrDelete(task, args, ctx))),
})

async function listOrDelete(task: OcTask, args: Args, ctx: ModuleContext): Promise<JsonObject | undefined> {
  const { kind, name } = args
  const [labelSelector, fieldSelector] = [args.selector?.trim(), args.field_selector?.trim()]
  if (args.state === 'absent' && !name && !labelSelector && !fieldSelector)
    throw new InputError('Give name, selector or field_selector, to say what to delete.')
  if (args.state === 'absent' && !name) refuseBlank(ctx, 'selector', 'field_selector')
  const resources = await resolveKinds(task.cluster, kind)
  if (name && args.all_namespaces && resources.some(resource => resource.namespaced))
    throw new InputError('A name is for one namespace. With all_namespaces, use field_selector: metadata.name=NAME.')

  const scopeOf = (resource: Resource): string | undefined =>
    args.all_namespaces ? undefined : task.at(resource).namespace
  const find = async (resource: Resource): Promise<{ target: Target; object: JsonObject }[]> => {
    const found = await (name
      ? task.get(task.at(resource, name))
      : task.cluster.store.list(resource, { namespace: scopeOf(resource), labelSelector, fieldSelector }))
    return [found ?? []].flat().map(object => ({ target: targetOf(resource, object), object }))
  }
  const found = (await Promise.all(resources.map(find))).flat()
  if (args.state === 'absent') {
    for (const { target } of found) await task.remove(target)
    return task.outcomeOf('delete', kind, name)
  }
  if (name && resources.length === 1) return envelopeOfGet(task.at(resources[0], name), found[0]?.object)
  const namespace = args.all_namespaces ? undefined : task.namespace
  return envelope(ocCommand(namespace, 'get', kind, name, '-o json'), [listOf(found.map(({ object }) => object))])
}

async function apply(task: OcTask, args: Args, ctx: ModuleContext): Promise<JsonObject> {
  const named = await task.named(args.kind, args.name)
  const files = (args.files ?? []).map(file => ctx.files.loadText(file))
  const { content } = args
  const manifests = [
    ...files.flatMap(({ file, text }) => manifestsIn(text, file)),
    ...manifestsIn(content?.kind ? content : content?.data, 'content'),
  ].map(withoutExported)
  if (manifests.length === 0)
    throw new InputError('There is no object to apply. Give one in files, or in content.data.')
  const targets = await targetsOf(task, manifests, args)

  await task.apply(manifests)
  if (args.delete_after) for (const { file } of files) ctx.files.remove(file)

  const isNamed = ({ resource, name }: Target): boolean => resource.kind === named.resource.kind && name === named.name
  const target = targets.find(isNamed) ?? targets[0] ?? named
  if (target.name !== named.name)
    ctx.warn(`The task names ${describe(named)}, but the manifest is of ${describe(target)}.`)
  // A ProjectRequest cannot be read back, but its Project can.
  const object = await task.get(isProject(target.resource) ? await task.named('Project', target.name) : target)
  return task.changed ? envelopeOfGet(target, object) : (object ?? {})
}

/** Where the manifests will go. Refuses one that does not say what it is, or that belongs in another namespace. */
async function targetsOf(task: OcTask, manifests: JsonObject[], args: Args): Promise<Target[]> {
  const targets: Target[] = []
  for (const manifest of manifests) {
    if (!textAt(manifest, 'kind') || !dig(manifest, 'metadata', 'name'))
      throw new InputError('A manifest needs kind and metadata.name. To alter a part of an object, use oc_edit.')
    const target = (await locate(task.cluster, manifest, task.namespace))?.target
    const isChosen = args.namespace !== 'default' && ocNamespace(args.namespace)
    if (isChosen && target?.namespace && target.namespace !== task.namespace)
      throw new InputError(
        `The manifest is of ${describe(target)}, but namespace is ${task.namespace}. Make them agree.`,
      )
    if (target) targets.push(target)
  }
  return targets
}
