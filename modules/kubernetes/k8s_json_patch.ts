import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import {
  HIDDEN_FIELDS_ARGUMENT,
  OBJECT_ARGUMENTS,
  WAIT_ARGUMENTS,
  pathsOf,
  waitOf,
} from '../../src/families/kubernetes/arguments/object.js'
import { patchObject } from '../../src/families/kubernetes/json-patch.js'
import { isOnlyHidden } from '../../src/families/kubernetes/present.js'
import { failureOf, reportOf } from '../../src/families/kubernetes/results.js'
import { withoutFields } from '../../src/kube/object/field-paths.js'
import { place, requireNamespace } from '../../src/kube/object/manifests.js'
import { checkJsonPatch } from '../../src/kube/object/merge/json-patch.js'
import { isTerminating } from '../../src/kube/object/resource.js'
import { namesFinalizers } from '../../src/kube/object/terminating.js'
import { awaitReady } from '../../src/kube/wait/ready.js'
import { defineModule, type ModuleResult } from '../../src/module/define.js'
import type { JsonObject } from '../../src/values/json.js'

export default defineModule({
  name: 'k8s_json_patch',
  summary: 'Apply a JSON patch to a Kubernetes object',
  notes: ['A patch that appends to a list or removes from one does so on each run.'],
  arguments: {
    ...OBJECT_ARGUMENTS,
    kind: { ...OBJECT_ARGUMENTS.kind, required: true },
    name: { ...OBJECT_ARGUMENTS.name, required: true },
    patch: {
      type: 'list',
      elements: 'dict',
      required: true,
      description: 'The operations of RFC 6902, each with op, path, and value or from.',
    },
    ...HIDDEN_FIELDS_ARGUMENT,
    ...WAIT_ARGUMENTS,
    ...CONNECTION_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { result: 'The object as the server has it.', duration: 'With wait: the seconds waited.' },
  examples: `
- k8s_json_patch:
    kind: Deployment
    namespace: shop
    name: web
    patch:
      - {op: replace, path: /spec/template/spec/containers/0/image, value: 'web:2'}
    wait: true`,

  async run(args, ctx) {
    checkJsonPatch(args.patch)
    const hidden = pathsOf(args.hidden_fields)
    const shown = (object: JsonObject = {}): JsonObject => withoutFields(object, hidden)
    const wait = waitOf(args, ctx)
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const resource = await cluster.require(args.api_version, args.kind)
    const { target } = place(resource, { metadata: { name: args.name } }, args.namespace || undefined)
    requireNamespace(target)

    let result: ModuleResult = {}
    try {
      const change = await patchObject(cluster, target, args.patch)
      const unseen = change.changed && (await isOnlyHidden(cluster, change, hidden))
      result = { ...reportOf(unseen ? [] : [change], hidden), result: shown(change.after) }
      if (!wait || (isTerminating(change.after) && namesFinalizers(args.patch))) return result
      const { objects, duration, failure } = await awaitReady(cluster, target, { ...wait, written: change.after })
      return { ...result, result: shown(objects[0]), duration, ...(failure && { failed: true, msg: failure }) }
    } catch (error) {
      return { ...result, ...failureOf(target, error) }
    }
  },
})
