import mapValues from 'lodash/mapValues.js'
import { refuseStripping } from '../../src/families/kubernetes/arguments/blank.js'
import { RECREATE_ARGUMENT } from '../../src/families/kubernetes/arguments/object.js'
import { OC_ARGUMENTS, OC_NAMESPACE, OC_STATE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { runObjectTask, withMetadata } from '../../src/families/openshift/oc/object.js'
import { defineModule, type ModuleContext } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { withoutNulls } from '../../src/values/json-edit.js'
import { objectAt, objectsAt, textAt, type JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  ...OC_STATE,
  ...OC_NAMESPACE,
  name: { type: 'str', description: 'Only list can do without it.' },
  ports: { type: 'list', elements: 'dict', description: 'As in spec.ports. Without this, it keeps those that it has.' },
  selector: { type: 'strings', description: 'The labels of its pods.' },
  labels: { type: 'strings', description: 'Added to those that it has.' },
  annotations: { type: 'strings', description: 'Added to those that it has.' },
  clusterip: { type: 'str', description: 'Its address, or None. By default, it keeps the one that it is given.' },
  portalip: { type: 'str', description: 'An older name for clusterip.' },
  external_ips: { type: 'list', elements: 'str', description: 'Further addresses that lead to it.' },
  session_affinity: { type: 'str', default: 'None', description: 'None or ClientIP.' },
  service_type: { type: 'str', default: 'ClusterIP', description: 'ClusterIP, NodePort or LoadBalancer.' },
  ...RECREATE_ARGUMENT,
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'oc_service',
  summary: 'Manage a Service',
  notes: ['It is updated in place, and keeps its address and node ports.'],
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: ocReturns(
    '{returncode, cmd, results, clusterip}, whose results is [the Service], or [{}] if it is missing.',
  ),
  examples: `
- oc_service:
    namespace: shop
    name: web
    selector: {app: web}
    ports: [{port: 80, targetPort: 8080}]`,

  run: (args, ctx) =>
    runObjectTask(args, ctx, {
      kind: 'Service',
      shape: service => ({
        ...withMetadata(service, { labels: args.labels, annotations: args.annotations }),
        spec: specOf(args, objectAt(service, 'spec'), ctx),
      }),
      report: (get, service) => ({ ...get, clusterip: textAt(service, 'spec', 'clusterIP') ?? '' }),
    }),
})

function specOf(args: Arguments<typeof ARGUMENTS>, live: JsonObject, ctx: ModuleContext): JsonObject {
  refuseStripping('selector', ctx.given('selector'), live.selector)
  refuseStripping('ports', args.ports, live.ports)
  refuseStripping('external_ips', args.external_ips, live.externalIPs)
  const type = args.service_type || 'ClusterIP'
  const clusterIP = args.clusterip || args.portalip || live.clusterIP
  const exposed = type === 'NodePort' || type === 'LoadBalancer' ? objectsAt(live, 'ports') : []
  return {
    ...live,
    type,
    clusterIP,
    clusterIPs: clusterIP === live.clusterIP ? live.clusterIPs : undefined,
    ports: args.ports?.map(port => portOf(port, exposed)) ?? live.ports,
    selector: args.selector,
    sessionAffinity: args.session_affinity || 'None',
    // OpenShift itself gives a load balancer its external address.
    externalIPs: args.external_ips ?? (type === 'LoadBalancer' ? live.externalIPs : undefined),
  }
}

function portOf(given: JsonObject, exposed: JsonObject[]): JsonObject {
  // A number that came through a template may be text, and no name is all digits.
  const port = mapValues(withoutNulls(given), (value, key) =>
    /port$/i.test(key) && /^\d+$/.test(textAt(value) ?? '') ? Number(value) : value,
  )
  const same = exposed.find(each => each.port === port.port && each.protocol === (port.protocol ?? 'TCP'))
  return { nodePort: same?.nodePort, ...port }
}
