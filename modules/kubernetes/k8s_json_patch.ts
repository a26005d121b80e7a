import { isOnlyHidden } from '../../src/kube/ensure.js'
import { withoutFields } from '../../src/kube/field-paths.js'
import { checkJsonPatch } from '../../src/kube/json-patch.js'
import { place, requireNamespace } from '../../src/kube/manifests.js'
import { patchObject } from '../../src/kube/patch.js'
import { isGoing } from '../../src/kube/resource.js'
import { awaitReady } from '../../src/kube/settle.js'
import { namesFinalizers } from '../../src/kube/terminating.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/module/connection-arguments.js'
import { defineModule, type ModuleResult } from '../../src/module/define.js'
import {
  HIDDEN_FIELDS_ARGUMENT,
  OBJECT_ARGUMENTS,
  WAIT_ARGUMENTS,
  pathsOf,
  waitOf,
} from '../../src/module/object-arguments.js'
import { failureOf, reportOf } from '../../src/module/verb-results.js'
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
      if (!wait || (isGoing(change.after) && namesFinalizers(args.patch))) return result
      const { objects, duration, failure } = await awaitReady(cluster, target, wait)
      return { ...result, result: shown(objects[0]), duration, ...(failure && { failed: true, msg: failure }) }
    } catch (error) {
      return { ...result, ...failureOf(target, error) }
    }
  },
})
