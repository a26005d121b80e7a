import { refuseStripping } from '../../src/families/kubernetes/arguments/blank.js'
import { RECREATE_ARGUMENT } from '../../src/families/kubernetes/arguments/object.js'
import { OC_ARGUMENTS, OC_STATE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { runObjectTask, withMetadata } from '../../src/families/openshift/oc/object.js'
import { defineModule, type ModuleContext } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'
import { objectAt, textAt, type JsonObject } from '../../src/values/json.js'

const ARGUMENTS = {
  ...OC_STATE,
  namespace: { type: 'str', required: true, description: "'none' means the context's own." },
  name: { type: 'str', required: true, description: 'The name of the Route.' },
  service_name: { type: 'str', description: 'The Service that it leads to. A new Route needs it.' },
  host: { type: 'str', description: 'By default, it keeps the one that it is given.' },
  port: { type: 'int', description: "The port on the Service's pods." },
  weight: { type: 'int', default: 100, description: "The Service's share of the traffic." },
  wildcard_policy: { type: 'str', description: 'None, which is the default, or Subdomain.' },
  labels: { type: 'strings', description: 'Added to those that it has.' },
  tls_termination: { type: 'str', description: 'edge, passthrough or reencrypt. Without it, the Route has no TLS.' },
  cert_path: { type: 'path', description: 'A file that holds its certificate.' },
  cert_content: { type: 'str', description: 'The certificate itself.' },
  key_path: { type: 'path', description: "A file that holds the certificate's key." },
  key_content: { type: 'str', secret: true, description: 'The key itself.' },
  cacert_path: { type: 'path', description: "A file that holds the certificate's chain." },
  cacert_content: { type: 'str', description: 'The chain itself.' },
  dest_cacert_path: { type: 'path', description: "For reencrypt: a file that holds the pods' certificate authority." },
  dest_cacert_content: { type: 'str', description: 'That authority itself.' },
  ...RECREATE_ARGUMENT,
  ...OC_ARGUMENTS,
} as const satisfies ArgumentSchema

type Args = Arguments<typeof ARGUMENTS>

export default defineModule({
  name: 'oc_route',
  summary: 'Manage a Route',
  notes: ['It is updated in place. A host or a certificate that the task does not give stays as it is.'],
  arguments: ARGUMENTS,
  exclusive: [
    ['cert_path', 'cert_content'],
    ['key_path', 'key_content'],
    ['cacert_path', 'cacert_content'],
    ['dest_cacert_path', 'dest_cacert_content'],
  ],
  supportsCheckMode: true,
  returns: ocReturns('{returncode, cmd, results}, whose results is [the Route]. For list, just [the Route] or [{}].'),
  examples: `
- oc_route:
    namespace: shop
    name: web
    service_name: web
    tls_termination: edge
    cert_path: shop.crt
    key_path: shop.key`,

  run: (args, ctx) =>
    runObjectTask(args, ctx, {
      kind: 'routes.v1.route.openshift.io',
      shape: route => ({
        ...withMetadata(route, { labels: args.labels }),
        spec: specOf(args, objectAt(route, 'spec'), ctx),
      }),
      report: (get, route) => (args.state === 'list' ? [route ?? {}] : get),
    }),
})

function specOf(args: Args, live: JsonObject, ctx: ModuleContext): JsonObject {
  const name = args.service_name || textAt(live, 'to', 'name')
  if (!name) throw new InputError('A new Route needs service_name.')
  const wildcardPolicy = args.wildcard_policy || 'None'
  if (wildcardPolicy !== 'None' && wildcardPolicy !== 'Subdomain')
    throw new InputError(`wildcard_policy must be None or Subdomain, but it is '${wildcardPolicy}'.`)
  return {
    ...live,
    host: args.host || live.host,
    to: { kind: 'Service', name, weight: args.weight },
    port: args.port ? { targetPort: args.port } : undefined,
    wildcardPolicy,
    tls: tlsOf(args, objectAt(live, 'tls'), ctx),
  }
}

const FIELDS = { cert: 'certificate', key: 'key', cacert: 'caCertificate', dest_cacert: 'destinationCACertificate' }
type Pem = keyof typeof FIELDS
const PEMS: Pem[] = ['cert', 'key', 'cacert', 'dest_cacert']
const PEMS_OF_TERMINATION = new Map<string, Pem[]>([
  ['', []],
  ['passthrough', []],
  ['edge', ['cert', 'key', 'cacert']],
  ['reencrypt', PEMS],
])

function tlsOf(args: Args, live: JsonObject, ctx: ModuleContext): JsonObject | undefined {
  refuseStripping('tls_termination', ctx.given('tls_termination'), live)
  const termination = args.tls_termination?.toLowerCase() ?? ''
  const used = PEMS_OF_TERMINATION.get(termination)
  if (!used)
    throw new InputError(`tls_termination must be edge, passthrough or reencrypt, but it is '${args.tls_termination}'.`)
  const isGiven = (pem: Pem): boolean => Boolean(args[`${pem}_path`] || args[`${pem}_content`])
  if (isGiven('cert') !== isGiven('key')) {
    const missing = isGiven('cert') ? 'key' : 'cert'
    throw new InputError(`A certificate and its key go together. Give ${missing}_path or ${missing}_content too.`)
  }

  const tls: JsonObject = { ...live, termination }
  for (const pem of PEMS) {
    if (used.includes(pem)) tls[FIELDS[pem]] = isGiven(pem) ? readPem(pem, args, ctx) : live[FIELDS[pem]]
    else tls[FIELDS[pem]] = undefined
    if (!used.includes(pem) && isGiven(pem))
      ctx.warn(`${pem} is not used with ${termination ? `tls_termination: ${termination}` : 'no tls_termination'}.`)
  }
  return termination ? tls : undefined
}

function readPem(pem: Pem, args: Args, ctx: ModuleContext): string {
  const file = args[`${pem}_path`]
  const text = file ? ctx.files.loadText(file).text : args[`${pem}_content`]
  if (!text?.trim()) throw new InputError(`${file || `${pem}_content`} is empty. It should hold the ${pem}, as PEM.`)
  if (pem === 'key') ctx.markSecret(text)
  return text
}
