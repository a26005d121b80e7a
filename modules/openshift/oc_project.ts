import { OC_ARGUMENTS, OC_STATE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { envelopeOfGet } from '../../src/families/openshift/oc/envelope.js'
import { manageObject, withMetadata } from '../../src/families/openshift/oc/object.js'
import { grant } from '../../src/families/openshift/oc/policy.js'
import { runOcTask, type OcTask } from '../../src/families/openshift/oc/task.js'
import { DESCRIPTION, DISPLAY_NAME, NODE_SELECTOR, ensureProject } from '../../src/families/openshift/projects.js'
import { userSubject } from '../../src/families/openshift/subjects.js'
import { place } from '../../src/kube/object/manifests.js'
import { isTerminating, type Target } from '../../src/kube/object/resource.js'
import { isProject } from '../../src/kube/write/project.js'
import { defineModule } from '../../src/module/define.js'
import type { ArgumentSchema } from '../../src/module/schema.js'
import { withoutNulls } from '../../src/values/json-edit.js'
import { dig, type JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  ...OC_STATE,
  name: { type: 'str', description: 'Only list can do without it.' },
  display_name: { type: 'str', description: 'The name that the console shows.' },
  description: { type: 'str', description: 'What the project is for.' },
  node_selector: {
    type: 'list',
    elements: 'str',
    description: "Labels of the nodes for its pods. [''] allows any node, and [] alters nothing.",
  },
  admin: { type: 'str', description: 'A user who is granted admin_role in it.' },
  admin_role: { type: 'str', default: 'admin', description: 'A ClusterRole.' },
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'oc_project',
  summary: 'Manage a project, which on plain Kubernetes is a Namespace',
  notes: [
    'On OpenShift, a user who may not create a project requests one. An argument that is left out alters nothing.',
  ],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: ocReturns(
    '{returncode, cmd, results}, whose results is the project itself. For list, just the project, or [].',
  ),
  examples: `
- oc_project: {name: shop, display_name: The shop, admin: ann}`,

  run: (args, ctx) =>
    runOcTask(args, ctx, async task => {
      if (args.state !== 'present')
        return manageObject(task, args, { kind: 'Project', shape: each => each, report: (_, project) => project ?? [] })

      const target = await task.named('Project', args.name)
      const annotations = withoutNulls({
        [DISPLAY_NAME]: args.display_name,
        [DESCRIPTION]: args.description,
        [NODE_SELECTOR]: args.node_selector?.length ? args.node_selector.join(',') : undefined,
      })
      const project = await (isProject(target.resource)
        ? ensureOnOpenShift(task, target, annotations)
        : task.ensure(target, namespace => withMetadata(namespace, { annotations })))
      if (args.admin) {
        const role = { kind: 'ClusterRole', name: args.admin_role } as const
        await grant(task, { subject: userSubject(args.admin), role, namespace: target.name })
      }
      return { ...envelopeOfGet(target, project), results: project }
    }),
})

async function ensureOnOpenShift(task: OcTask, target: Target, annotations: JsonObject): Promise<JsonObject> {
  const annotate = (object: JsonObject): JsonObject => withMetadata(object, { annotations })
  const found = await task.get(target)
  const live = isTerminating(found) ? undefined : found
  const placed = place(target.resource, annotate({ metadata: { name: target.name } }), undefined)
  const project = live ?? (await task.write(target, () => ensureProject(task.cluster, placed, 'create'))).after ?? {}

  // A Project lets only its display name and description be edited, and a request cannot ask for nodes.
  const selector = annotations[NODE_SELECTOR]
  if (selector !== undefined && selector !== dig(project, 'metadata', 'annotations', NODE_SELECTOR))
    await task.edit(await task.named('Namespace', target.name), annotate)
  else if (live) await task.edit(target, annotate)
  return annotate(project)
}
