import capitalize from 'lodash/capitalize.js'
import { ensureAbsent } from '../../src/families/kubernetes/absent.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../../src/families/kubernetes/arguments/connection.js'
import { WAIT_ARGUMENTS, waitOf } from '../../src/families/kubernetes/arguments/object.js'
import { ensurePresent, type Report, type ReportOptions } from '../../src/families/kubernetes/present.js'
import { adoptInjectedFields } from '../../src/families/openshift/injected-fields.js'
import { admissionOf } from '../../src/families/openshift/route-admission.js'
import type { Cluster } from '../../src/kube/cluster.js'
import { place } from '../../src/kube/object/manifests.js'
import { findToDelete } from '../../src/kube/unserved.js'
import type { ConvergeOptions } from '../../src/kube/write/converge.js'
import { failureReport } from '../../src/kube/write/explain.js'
import { expandPath } from '../../src/machine/files/expand-path.js'
import { defineModule, type ModuleContext } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import { withoutNulls } from '../../src/values/json-edit.js'
import { objectsAt, type Json, type JsonObject } from '../../src/values/json.js'

const PEM = 'PEM text, or the path of a file that holds it.'

const ARGUMENTS = {
  state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Whether it is to exist.' },
  namespace: { type: 'str', required: true, description: 'The namespace of the Route and its Service.' },
  service: { type: 'str', aliases: ['svc'], description: 'The Service to expose. Required, unless state is absent.' },
  name: { type: 'str', description: "The Route's name. By default, the Service's." },
  hostname: { type: 'str', description: 'By default, OpenShift generates one.' },
  path: { type: 'str', description: 'Route only the requests under this path.' },
  port: { type: 'str', description: "A port's name or number. By default, the Service's first TCP port." },
  wildcard_policy: { type: 'str', choices: ['Subdomain'], description: 'Serve the whole domain of the host.' },
  labels: { type: 'strings', description: 'Labels to set.' },
  annotations: { type: 'strings', description: 'Annotations to set.' },
  termination: {
    type: 'str',
    default: 'insecure',
    choices: ['edge', 'passthrough', 'reencrypt', 'insecure'],
    description: 'Where TLS ends. insecure takes it off the Route.',
  },
  tls: {
    type: 'dict',
    description: 'For a termination other than insecure.',
    options: {
      certificate: { type: 'str', description: PEM },
      key: { type: 'str', secret: true, description: PEM },
      ca_certificate: { type: 'str', description: PEM },
      destination_ca_certificate: { type: 'str', description: `For reencrypt. ${PEM}` },
      insecure_policy: {
        type: 'str',
        default: 'disallow',
        choices: ['allow', 'redirect', 'disallow'],
        description: 'What becomes of plain HTTP. passthrough can only redirect it, and reencrypt only disallow it.',
      },
    },
  },
  force: { type: 'bool', default: false, description: 'Replace an existing Route whole. It is not deleted.' },
  ...WAIT_ARGUMENTS,
  ...CONNECTION_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

const API_VERSION = 'route.openshift.io/v1'

export default defineModule({
  name: 'openshift_route',
  summary: 'Expose a Service as an OpenShift Route',
  notes: ['With wait and no wait_condition, it waits until the routers have admitted the Route.'],
  arguments: ARGUMENTS,
  requiredOneOf: [['service', 'name']],
  supportsCheckMode: true,
  returns: {
    result: 'The Route as the server has it.',
    method: 'create, update, replace or delete.',
    duration: 'With wait: how many seconds it took.',
  },
  examples: `
- openshift_route:
    namespace: shop
    service: web
    termination: edge
    tls: {insecure_policy: redirect}`,

  async run(args, ctx) {
    const { namespace, service, labels, annotations } = args
    const isPresent = args.state === 'present'
    if (isPresent && !service) throw new InputError("If 'state' is not 'absent' then 'service' must be provided")
    const tls = isPresent ? tlsOf(args, ctx) : null
    const cluster = await ctx.cluster(connectionOf(args, ctx))
    const report: Report = { changed: false, result: {} }
    const resource = await (isPresent
      ? cluster.require(API_VERSION, 'Route')
      : findToDelete(cluster, API_VERSION, 'Route'))
    if (!resource) return { ...report, method: 'delete' }

    const spec = isPresent ? { ...(await routingOf(cluster, args)), tls } : {}
    const route = { metadata: { name: args.name || service, labels, annotations }, spec }
    const placed = place(resource, args.force ? withoutNulls(route) : route, namespace)
    const wait = waitOf(args, ctx)
    if (wait && !wait.condition) wait.readiness = admissionOf
    const options: ConvergeOptions & ReportOptions = {
      method: args.force ? 'replace' : 'merge',
      adopter: live => Promise.resolve(adoptInjectedFields(placed, live, options)),
      goneTimeoutMs: args.wait_timeout * 1000,
      hidden: [],
      showDiff: ctx.diffMode,
      wait,
    }
    try {
      await (isPresent
        ? ensurePresent(cluster, placed, options, report)
        : ensureAbsent(cluster, placed.target, options, report))
      return report
    } catch (error) {
      return { ...report, ...failureReport(placed.target, error), failed: true }
    }
  },
})

async function routingOf(cluster: Cluster, args: Args): Promise<JsonObject> {
  return {
    to: { kind: 'Service', name: args.service },
    port: { targetPort: await portOf(cluster, args) },
    host: args.hostname || undefined,
    path: args.path || undefined,
    wildcardPolicy: args.wildcard_policy,
  }
}

async function portOf(cluster: Cluster, { port, service: name = '', namespace }: Args): Promise<Json> {
  // To a router, a number in quotes is the name of a port.
  if (port) return /^\d+$/.test(port) ? Number(port) : port
  const service = await cluster.store.get({ resource: await cluster.require('v1', 'Service'), namespace, name })
  if (!service) throw new InputError("You need to provide the 'port' argument when exposing a non-existent service")
  const first = objectsAt(service, 'spec', 'ports').find(({ protocol = 'TCP' }) => protocol === 'TCP')
  if (!first) throw new InputError(`The Service ${name} has no TCP port, and a Route carries only TCP.`)
  return first.name ?? first.targetPort ?? first.port ?? null
}

/** A null takes off what an earlier termination left, and this one does not allow. */
function tlsOf({ termination, tls }: Args, ctx: ModuleContext): JsonObject | null {
  if (termination === 'insecure') {
    if (tls) ctx.warn("tls has no effect while termination is insecure. Set 'termination: edge'.")
    return null
  }
  const policy = tls?.insecure_policy === 'disallow' ? undefined : tls?.insecure_policy
  if (policy && termination === 'reencrypt')
    throw new InputError("'tls.insecure_policy' is not supported with reencrypt routes")
  if (policy === 'allow' && termination === 'passthrough')
    throw new InputError("'redirect' is the only supported insecureEdgeTerminationPolicy for passthrough routes")

  const pem = (
    name: Exclude<keyof NonNullable<typeof tls>, 'insecure_policy'>,
    isAllowed: boolean,
  ): Json | undefined => {
    const given = tls?.[name]
    if (!given) return isAllowed ? undefined : null
    if (!isAllowed) throw new InputError(`'tls.${name}' is not supported with ${termination} routes`)
    const text = /\n|-----BEGIN/.test(given) ? given : ctx.files.loadText(expandPath(given, ctx.env)).text
    if (name === 'key') ctx.markSecret(text)
    return text
  }
  const decrypts = termination !== 'passthrough'
  const [certificate, key] = [pem('certificate', decrypts), pem('key', decrypts)]
  if (!certificate !== !key) throw new InputError("'tls.certificate' and 'tls.key' go together. Give both, or neither.")
  return {
    termination,
    insecureEdgeTerminationPolicy: policy ? capitalize(policy) : null,
    certificate,
    key,
    caCertificate: pem('ca_certificate', decrypts),
    destinationCACertificate: pem('destination_ca_certificate', termination === 'reencrypt'),
  }
}
