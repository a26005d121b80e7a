import type { Cluster } from '../../kube/cluster.js'
import type { ModuleContext } from '../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../module/schema.js'
import { InputError } from '../../values/input-error.js'
import { checkReleaseName } from '../chart/record.js'
import { Revisions } from '../chart/revisions.js'
import { CONNECTION_ARGUMENTS, connectionOf } from '../kubernetes/arguments/connection.js'

export const flag = <const Description extends string>(description: Description) =>
  ({ type: 'bool', default: false, description }) as const

export const BINARY_ARGUMENT = {
  binary_path: { type: 'path', description: 'The helm program, version 3 or 4. By default, the one on PATH.' },
} as const satisfies ArgumentSchema

const { kubeconfig, context, host, api_key, ca_cert, validate_certs } = CONNECTION_ARGUMENTS

export const LOGIN_ARGUMENTS = {
  ...BINARY_ARGUMENT,
  kubeconfig: { ...kubeconfig, aliases: ['kubeconfig_path'] },
  context: { ...context, aliases: ['kube_context'] },
  host,
  api_key,
  ca_cert,
  validate_certs,
} as const satisfies ArgumentSchema

export const RELEASE_ARGUMENTS = {
  release_name: { type: 'str', required: true, aliases: ['name'], description: "The release's name." },
  release_namespace: { type: 'str', required: true, aliases: ['namespace'], description: "The release's namespace." },
} as const satisfies ArgumentSchema

export const CHART_ARGUMENTS = {
  chart_ref: { type: 'path', description: 'A folder, an archive, repository/chart, or an http(s):// or oci:// URL.' },
  chart_repo_url: { type: 'str', description: 'The repository that holds chart_ref. It need not have been added.' },
  chart_version: { type: 'str', description: 'A version or a range. By default, the latest.' },
  dependency_update: { ...flag("Fetch the chart's dependencies first."), aliases: ['dep_up'] },
  update_repo_cache: flag("Fetch the repositories' indexes first."),
  plain_http: flag('Reach an OCI registry without TLS.'),
  disable_hook: flag("Leave out the chart's hooks."),
  values_files: { type: 'list', elements: 'str', default: [], description: 'Paths or URLs of values. The last wins.' },
  release_values: { type: 'dict', default: {}, aliases: ['values'], description: 'Values, laid over values_files.' },
  set_values: {
    type: 'list',
    elements: 'dict',
    default: [],
    description: "Values in the syntax of helm's --set, laid over all others.",
    options: {
      value: { type: 'str', required: true, description: 'Such as image.tag=1.2,hosts[0]=a.example.' },
      value_type: {
        type: 'str',
        default: 'raw',
        choices: ['raw', 'string', 'json', 'file', 'literal'],
        description: 'As --set, --set-string, --set-json, --set-file or --set-literal.',
      },
    },
  },
} as const satisfies ArgumentSchema

export const DEPLOY_ARGUMENTS = {
  create_namespace: flag('Create the namespace if it is missing.'),
  reset_values: {
    type: 'bool',
    description: "Forget the last revision's values. By default it does, unless one of the next two is true.",
  },
  reuse_values: { type: 'bool', description: "Start from the last revision's values and its chart's defaults." },
  reset_then_reuse_values: flag("Start from the last revision's values and the new chart's defaults."),
  force: flag('Upgrade even if nothing differs, replacing the objects.'),
  server_side: {
    type: 'str',
    choices: ['auto', 'true', 'false'],
    description: 'Have helm 4 apply on the server. auto does so unless the last revision was applied on the client.',
  },
  force_conflicts: flag('Have helm 4 take fields over from other managers. It makes server_side default to auto.'),
  replace: flag('Install under the name of a release that failed or was uninstalled.'),
  atomic: flag('Wait, and undo an install or upgrade that fails.'),
  wait: flag('Wait until the objects are ready, or gone.'),
  wait_timeout: { type: 'str', description: 'How long wait may take, such as 90s or 10m.' },
  timeout: { type: 'str', description: 'How long any one step may take, hooks included.' },
  history_max: { type: 'int', description: 'How many revisions to keep.' },
  purge: { type: 'bool', default: true, description: "On uninstalling, remove the release's history too." },
  skip_crds: flag("Do not install the chart's crds folder."),
  skip_schema_validation: flag("Do not check the values against the chart's schema."),
  take_ownership: flag('Adopt objects that exist and belong to no release, or to another.'),
  post_renderer: { type: 'str', description: "A program that rewrites the manifest; or, in helm 4, a plugin's name." },
  insecure_skip_tls_verify: {
    ...flag("Do not check the chart repository's certificate."),
    aliases: ['skip_tls_certs_check'],
  },
} as const satisfies ArgumentSchema

export type ChartArguments = Arguments<typeof CHART_ARGUMENTS>
export type DeployArguments = ChartArguments & Arguments<typeof RELEASE_ARGUMENTS & typeof DEPLOY_ARGUMENTS>

/** The task's arguments come first, then K8S_AUTH_*, and then helm's own variables. */
export function clusterOf(args: Arguments<typeof LOGIN_ARGUMENTS>, ctx: ModuleContext): Promise<Cluster> {
  const given = connectionOf(args, ctx)
  const variable = (name: string): string | undefined => ctx.env[`HELM_KUBE${name}`] || undefined
  const [token, user, caFile] = [variable('TOKEN'), variable('ASUSER'), variable('CAFILE')]
  if (token) ctx.markSecret(token)
  return ctx.cluster({
    ...given,
    context: given.context ?? variable('CONTEXT'),
    host: given.host || variable('APISERVER'),
    token: given.token ?? token,
    caCert: given.caCert ?? (caFile && ctx.files.resolve(caFile)),
    validateCerts: /^(1|t|true)$/i.test(variable('INSECURE_SKIP_TLS_VERIFY') ?? '') ? false : given.validateCerts,
    impersonate: given.impersonate ?? (user ? { user, groups: variable('ASGROUPS')?.split(',') ?? [] } : undefined),
  })
}

export function revisionsOf(
  args: Arguments<typeof RELEASE_ARGUMENTS>,
  cluster: Cluster,
  ctx: ModuleContext,
): Revisions {
  if (!args.release_namespace) throw new InputError("release_namespace is empty. Name the release's namespace.")
  checkReleaseName(args.release_name)
  return new Revisions(cluster, args.release_name, args.release_namespace, ctx.env.HELM_DRIVER)
}
