import { refuseBlank } from '../../src/families/kubernetes/arguments/blank.js'
import { RECREATE_ARGUMENT, recreateOf } from '../../src/families/kubernetes/arguments/object.js'
import { OC_ARGUMENTS, ocConnection, ocNamespace, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import {
  checkModeMessage,
  envelope,
  failedEnvelope,
  listOf,
  notFound,
  ocCommand,
  payload,
  verbOf,
} from '../../src/families/openshift/oc/envelope.js'
import { applyAll, removeAll, type Outcome } from '../../src/families/openshift/template/apply.js'
import {
  instanceOf,
  manifestsOf,
  markLiveSecrets,
  requireStableNames,
} from '../../src/families/openshift/template/instantiate.js'
import { readParameterFile } from '../../src/families/openshift/template/parameter-file.js'
import { markSecrets } from '../../src/families/openshift/template/parameters.js'
import { processTemplate } from '../../src/families/openshift/template/process.js'
import { withStableValues } from '../../src/families/openshift/template/stable-values.js'
import {
  getStoredTemplate,
  listStoredTemplates,
  requireStoredTemplate,
} from '../../src/families/openshift/template/stored-template.js'
import { readTemplate, type OpenShiftTemplate } from '../../src/families/openshift/template/template.js'
import type { Cluster } from '../../src/kube/cluster.js'
import type { Change } from '../../src/kube/object/change.js'
import { diffOf } from '../../src/kube/object/diff.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError, messageOf } from '../../src/values/input-error.js'
import type { JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  state: {
    type: 'str',
    default: 'present',
    choices: ['present', 'absent', 'list'],
    description: "absent deletes the template's objects; list reads the stored Template.",
  },
  namespace: {
    type: 'str',
    default: 'default',
    description: "Where the Template is stored and its objects go. 'none' means the context's own.",
  },
  template_name: { type: 'str', description: 'A stored Template. With content or src, it is not looked up.' },
  content: { type: 'raw', description: 'The Template itself, as YAML or JSON text or as a mapping.' },
  src: { type: 'path', description: 'A file that holds the Template.' },
  params: {
    type: 'strings',
    description: 'Values for its parameters. Booleans, lists and mappings are passed as JSON.',
  },
  param_file: { type: 'path', description: 'A file of NAME=value lines. params wins over it.' },
  reconcile: {
    type: 'bool',
    default: true,
    description: 'Create missing objects and update the others, whatever create says.',
  },
  create: {
    type: 'bool',
    default: false,
    description: 'With reconcile off: create the missing objects, and update none. With both off, only render.',
  },
  ...RECREATE_ARGUMENT,
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'oc_process',
  summary: 'Process an OpenShift template, and make the cluster match it',
  notes: [
    'Objects are updated in place, and all are validated before the first is written.',
    'Generated parameters are read back from the live objects, so they keep their values.',
    'An object that has left the template is not deleted.',
  ],
  arguments: ARGUMENTS,
  exclusive: [['content', 'src']],
  supportsCheckMode: true,
  returns: ocReturns(
    '{returncode, cmd, results}. It holds the List when only rendering, and the Template when nothing changed. ' +
      'After a reconcile that changed something, it is a list of them, each with kind, name and namespace.',
  ),
  examples: `
- oc_process:
    namespace: shop
    src: shop-template.yml
    params: {REPLICAS: 2}

- name: Render a stored Template without touching its objects
  oc_process: {namespace: shop, template_name: shop, reconcile: false}
  register: rendered`,

  async run(args, ctx) {
    const source = args.content || args.src ? '-f -' : args.template_name
    const cmd = ocCommand(ocNamespace(args.namespace), 'process', source)
    const result = await (args.state === 'list' ? list(args, ctx) : instantiate(args, cmd, ctx)).catch(
      (error: unknown): ModuleResult => ({ failed: true, msg: messageOf(error) }),
    )
    const failure = result.failed ? payload(failedEnvelope(cmd, result.msg as string)) : {}
    return { ...failure, ...result, state: args.state }
  },
})

async function connect(args: Args, ctx: ModuleContext): Promise<{ cluster: Cluster; namespace: string }> {
  const cluster = await ctx.cluster(ocConnection(args))
  return { cluster, namespace: ocNamespace(args.namespace) ?? cluster.ownNamespace }
}

const getCommand = (args: Args): string =>
  ocCommand(ocNamespace(args.namespace), 'get template', args.template_name, '-o json')

async function list(args: Args, ctx: ModuleContext): Promise<ModuleResult> {
  const { cluster, namespace } = await connect(args, ctx)
  const name = args.template_name
  const found = name
    ? await getStoredTemplate(cluster, namespace, name)
    : listOf(await listStoredTemplates(cluster, namespace))
  const missing = { exists: false, ...notFound('templates.template.openshift.io', name ?? '') }
  return payload(found ? envelope(getCommand(args), [found]) : envelope(getCommand(args), [], missing))
}

async function instantiate(args: Args, cmd: string, ctx: ModuleContext): Promise<ModuleResult> {
  if (args.state === 'absent') refuseBlank(ctx, 'namespace')
  const template = await loadTemplate(args, ctx)
  const offline = instanceOf(template, givenValues(args, ctx), { ...args, argument: 'params' }, ctx)
  if (args.state === 'present' && !args.reconcile && !args.create) {
    return payload(envelope(cmd, listOf(processTemplate(template, offline.values))))
  }
  requireStableNames(offline)

  const { cluster, namespace } = await connect(args, ctx)
  const instance = { ...offline, namespace }
  await markLiveSecrets(cluster, instance, ctx)
  if (args.state === 'absent') {
    return report(await removeAll(cluster, manifestsOf(instance, offline.values), namespace), args, template, ctx)
  }
  const options = { namespace, createOnly: !args.reconcile, recreate: recreateOf(args.recreate) }
  const attempts = await withStableValues(cluster, instance, 'params', (values, guard) => {
    markSecrets(ctx, template, values)
    return applyAll(cluster, manifestsOf(instance, values), { ...options, guard })
  })
  const [changes, changed] = [attempts.flatMap(each => each.changes), attempts.some(each => each.changed)]
  return report({ changes, changed, failure: attempts.at(-1)?.failure }, args, template, ctx)
}

async function loadTemplate(args: Args, ctx: ModuleContext): Promise<OpenShiftTemplate> {
  if (args.content) return readTemplate(args.content, 'content')
  if (args.src) {
    const { file, text } = ctx.files.loadText(args.src)
    return readTemplate(text, file)
  }
  if (!args.template_name) throw new InputError('Give the template as template_name, content or src.')
  const { cluster, namespace } = await connect(args, ctx)
  const stored = await requireStoredTemplate(cluster, namespace, args.template_name)
  return readTemplate(stored, `The Template ${args.template_name}`)
}

function givenValues({ param_file, params = {} }: Args, ctx: ModuleContext): Map<string, string> {
  const source = param_file && ctx.files.loadText(param_file)
  return new Map([...(source ? readParameterFile(source.text, source.file) : []), ...Object.entries(params)])
}

function report(
  { changes, changed, failure }: Outcome,
  args: Args,
  template: OpenShiftTemplate,
  ctx: ModuleContext,
): ModuleResult {
  const diff = changed && ctx.diffMode ? changes.map(change => diffOf(change)) : undefined
  if (failure) return { changed, diff, failed: true, msg: failure }

  const msg = ctx.checkMode ? checkModeMessage(changes) : undefined
  if (args.state === 'present' && !args.reconcile) {
    return { changed, diff, msg, ...payload(envelope(ocCommand(ocNamespace(args.namespace), 'create -f -'), {})) }
  }
  if (changed) return { changed, diff, msg, ...payload(changes.map(envelopeOf)) }
  return args.state === 'absent' ? {} : payload(envelope(getCommand(args), [template.source]))
}

function envelopeOf(change: Change): JsonObject {
  const { resource, name, namespace } = change.target
  const verb = verbOf(change)
  const command = { update: 'apply', recreate: 'replace --force' }[verb] ?? verb
  return envelope(ocCommand(namespace, command, '-f -'), {}, { kind: resource.kind, name, namespace })
}
