import { dig, type Json, type JsonObject } from '../../../values/json.js'

/** Names the fields of `live` that conflict with `wanted`. A null in `wanted` is a field that is removed. */
type Union = (wanted: JsonObject, live: JsonObject) => string[]

const isSet = (value: Json | undefined): boolean => value != null && value !== ''

/** Only one member may be set. */
const oneOf =
  (member: RegExp): Union =>
  (wanted, live) =>
    Object.keys(wanted).some(key => member.test(key) && isSet(wanted[key]) && !isSet(dig(live, key)))
      ? Object.keys(live).filter(key => member.test(key))
      : []

/** Each block of settings belongs to one value of a discriminator. */
const blocksBy =
  (discriminator: string, blocks: Record<string, string>): Union =>
  (wanted, live) =>
    isSet(wanted[discriminator]) && wanted[discriminator] !== live[discriminator]
      ? Object.keys(blocks).filter(block => blocks[block] !== wanted[discriminator])
      : []

/** The server fills in `copy` from `source`, so a copy that stayed would keep the old value in force. */
const copied =
  (source: string, copy: string): Union =>
  (wanted, live) =>
    wanted[source] !== undefined && wanted[source] !== live[source] && live[copy] === live[source] ? [copy] : []

const ANY = /^[^$]/
const ANY_BUT_NAME = /^(?!\$|name$)/
const ROLLING = blocksBy('type', { rollingUpdate: 'RollingUpdate' })
/** Not a Pod's own spec: admission fills in its account, which then cannot change. */
const POD_TEMPLATE = /\.template\.spec$/

const UNIONS: [RegExp, Union][] = [
  [/^(Deployment\.spec\.strategy|StatefulSet\.spec\.updateStrategy)$/, ROLLING],
  [POD_TEMPLATE, copied('serviceAccountName', 'serviceAccount')],
  [POD_TEMPLATE, copied('serviceAccount', 'serviceAccountName')],
  [/\.spec\.(volumes|resourceClaims)$/, oneOf(ANY_BUT_NAME)],
  [/\.(seccomp|appArmor)Profile$/, blocksBy('type', { localhostProfile: 'Localhost' })],
  [/[cC]ontainers\.env$/, oneOf(/^value(From)?$/)],
  [/[cC]ontainers\.(env\.valueFrom|lifecycle\.(postStart|preStop))$/, oneOf(ANY)],
  [/[cC]ontainers\.\w+Probe$/, oneOf(/^(exec|httpGet|tcpSocket|grpc)$/)],
  [/[cC]ontainers\.volumeMounts$/, oneOf(/^subPath(Expr)?$/)],
  [/[cC]ontainers\.ports$/, copied('containerPort', 'hostPort')],
  [/^Service\.spec\.ports$/, copied('port', 'targetPort')],
  [/^PodDisruptionBudget\.spec$/, oneOf(/^(minAvailable|maxUnavailable)$/)],
  [/^Ingress\.spec\.defaultBackend$/, oneOf(ANY)],
  [/\.(webhooks|webhook)\.clientConfig$/, oneOf(/^(url|service)$/)],
  [/^CustomResourceDefinition\.spec\.conversion$/, blocksBy('strategy', { webhook: 'Webhook' })],
  [/^PriorityLevelConfiguration\.spec\.limited\.limitResponse$/, blocksBy('type', { queuing: 'Queue' })],
  [/^BuildConfig\.spec\.strategy$/, oneOf(/Strategy$/)],
]

/** Here the server lets the former strategy's settings stay, so a patch leaves them. */
const LENIENT_UNIONS: [RegExp, Union][] = [
  [/^DaemonSet\.spec\.updateStrategy$/, ROLLING],
  [/^DeploymentConfig\.spec\.strategy$/, blocksBy('type', { rollingParams: 'Rolling', recreateParams: 'Recreate' })],
]

const displacedIn =
  (unions: [RegExp, Union][]) =>
  (field: string, wanted: JsonObject, live: JsonObject): string[] =>
    unions
      .flatMap(([pattern, union]) => (pattern.test(field) ? union(wanted, live) : []))
      .filter(key => dig(wanted, key) === undefined && dig(live, key) !== undefined)

/** The keys of the live map at `field` that give way to what is wanted there, as an env `value` does to a `valueFrom`. */
export const displacedByPatch = displacedIn(UNIONS)
export const displacedByApply = displacedIn([...UNIONS, ...LENIENT_UNIONS])
