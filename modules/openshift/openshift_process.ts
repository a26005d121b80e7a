import pick from 'lodash/pick.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { K8S_SIGNATURE } from '../../src/families/kubernetes/arguments/k8s.js'
import { WAIT_ARGUMENTS } from '../../src/families/kubernetes/arguments/object.js'
import { manifestsAt } from '../../src/families/kubernetes/manifest-sources.js'
import { readEnvFile } from '../../src/families/openshift/oc/env-file.js'
import { runOkdTask } from '../../src/families/openshift/okd-task.js'
import {
  instanceOf,
  locate,
  manifestsOf,
  markLiveSecrets,
  namingParameters,
  type Instance,
} from '../../src/families/openshift/template/instantiate.js'
import { markSecrets } from '../../src/families/openshift/template/parameters.js'
import { processTemplate, substituteText, type ParameterValues } from '../../src/families/openshift/template/process.js'
import { withStableValues, type Guard } from '../../src/families/openshift/template/stable-values.js'
import { requireStoredTemplate } from '../../src/families/openshift/template/stored-template.js'
import { readTemplate, type OpenShiftTemplate } from '../../src/families/openshift/template/template.js'
import type { Cluster } from '../../src/kube/cluster.js'
import { describe } from '../../src/kube/object/resource.js'
import { checkArguments } from '../../src/module/check-arguments.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import { fromJson, textAt, type Json, type JsonObject } from '../../src/values/json.js'
import { suggest } from '../../src/values/suggest.js'
import type { Dict } from '../../src/values/value.js'

const PASSED_ON = { ...WAIT_ARGUMENTS, ...CONNECTION_ARGUMENTS }

const ARGUMENTS = {
  state: {
    type: 'str',
    default: 'rendered',
    choices: ['rendered', 'present', 'absent'],
    description: 'rendered only returns the objects. present creates or patches them, and absent deletes them.',
  },
  name: { type: 'str', description: 'A stored Template.' },
  namespace: { type: 'str', description: 'Where that Template is stored.' },
  src: { type: 'path', description: 'A file that holds the Template, or its URL.' },
  resource_definition: {
    type: 'raw',
    aliases: ['definition', 'inline'],
    description: 'The Template itself, as a mapping or as YAML text.',
  },
  namespace_target: { type: 'str', description: 'Where the objects go.' },
  parameters: { type: 'strings', description: 'Values for its parameters. An empty one is generated, if it can be.' },
  parameter_file: { type: 'path', description: 'A file of NAME=value lines. No name may be in parameters too.' },
  ...PASSED_ON,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'openshift_process',
  summary: 'Render an OpenShift template, and create or delete its objects',
  notes: [
    'The template is processed here, so rendering a file or a definition needs no cluster.',
    'With state: present, generated parameters are read back from the live objects, so they keep their values.',
  ],
  arguments: ARGUMENTS,
  exclusive: [['name', 'src', 'resource_definition']],
  requiredOneOf: [['name', 'src', 'resource_definition']],
  supportsCheckMode: true,
  returns: {
    resources: 'With state: rendered, the objects.',
    message: "With state: rendered, the template's message.",
    result: 'Otherwise as for k8s: the object, or {results: [...]} for several.',
  },
  examples: `
- openshift_process:
    name: postgresql-persistent
    namespace: openshift
    namespace_target: shop
    parameters: {VOLUME_CAPACITY: 5Gi}
    state: present`,

  async run(args, ctx) {
    const template = withValues(await loadTemplate(args, ctx), args, ctx)
    const task = { namespace: args.namespace_target ?? '', state: args.state, argument: 'parameters' }
    const instance = instanceOf(template, new Map(), task, ctx)
    if (args.state === 'rendered') {
      const message = substituteText(textAt(template.source, 'message') ?? '', instance.values)
      return { message, resources: processTemplate(template, instance.values) }
    }

    for (const { name } of namingParameters(instance, instance.generated))
      ctx.warn(
        `The generated parameter ${name} is part of an object's name, so a later run may not find that object. Give it a value in 'parameters'.`,
      )
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    await requireNamespaces(cluster, instance)
    await markLiveSecrets(cluster, instance, ctx)
    const write = (values: ParameterValues, guard?: Guard): Promise<ModuleResult> => {
      markSecrets(ctx, template, values)
      const given = fromJson({
        ...(pick(args, Object.keys(PASSED_ON)) as JsonObject),
        state: args.state,
        namespace: args.namespace_target,
        definition: manifestsOf(instance, values),
      })
      return runOkdTask(checkArguments({ name: 'okd_k8s', ...K8S_SIGNATURE }, given as Dict, ctx), ctx, guard)
    }
    if (args.state === 'absent') return write(instance.values)
    const attempts = await withStableValues(cluster, instance, 'parameters', write)
    const diffs = attempts.flatMap(({ diff }): Json[] => (Array.isArray(diff) ? diff : diff ? [diff] : []))
    const last = attempts.at(-1)
    return {
      ...last,
      changed: attempts.some(each => each.changed),
      diff: attempts.length > 1 && diffs.length ? diffs : last?.diff,
    }
  },
})

async function loadTemplate(args: Args, ctx: ModuleContext): Promise<OpenShiftTemplate> {
  const { name, namespace, src } = args
  if (src) return readTemplate(await manifestsAt(src, ctx), src)
  if (!name) return readTemplate(args.resource_definition ?? null, 'definition')
  if (!namespace) throw new InputError('namespace is required when name is set. Say where the Template is stored.')
  const cluster = await ctx.cluster(connectionOf(args, ctx))
  return readTemplate(await requireStoredTemplate(cluster, namespace, name), `The Template ${name}`)
}

/** Unlike oc, community.okd writes values into the template: an empty one is generated, and an unknown one dropped. */
function withValues(template: OpenShiftTemplate, args: Args, ctx: ModuleContext): OpenShiftTemplate {
  const given = new Map(Object.entries(args.parameters ?? {}))
  const declared = template.parameters.map(({ name }) => name)
  for (const name of given.keys())
    if (!declared.includes(name)) ctx.warn(`The template has no parameter ${name}.${suggest(name, declared)}`)

  const source = args.parameter_file && ctx.files.loadText(args.parameter_file)
  for (const [name, value] of source ? readEnvFile(source.text, source.file, message => ctx.warn(message)) : []) {
    // Playbooks compare msg with these very words.
    if (given.has(name)) throw new InputError(`Duplicate value for '${name}' detected in parameter file`)
    given.set(name, value)
  }
  const parameters = template.parameters.map(each => ({ ...each, value: given.get(each.name) ?? each.value }))
  return { ...template, parameters }
}

async function requireNamespaces(cluster: Cluster, instance: Instance): Promise<void> {
  for (const manifest of instance.namespace ? [] : manifestsOf(instance, instance.values)) {
    const target = (await locate(cluster, manifest, ''))?.target
    if (target?.resource.namespaced && !target.namespace)
      throw new InputError(`Namespace is required for ${describe(target)}. Set namespace_target.`)
  }
}
