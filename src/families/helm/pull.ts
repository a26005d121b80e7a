import fs from 'node:fs'
import path from 'node:path'
import { withLogin } from '../../machine/http/url-login.js'
import type { ModuleContext } from '../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../module/schema.js'
import { textAt, type JsonObject } from '../../values/json.js'
import { jsonAsYaml } from '../../yaml/manifest.js'
import { flagsIf, operand, type Helm, type HelmOutput } from '../chart/helm-cli.js'
import { addressOf, entryFor, fetchIndex } from '../chart/logins.js'
import { BINARY_ARGUMENT, CHART_ARGUMENTS, flag } from './arguments.js'
import { loggedIn, registryOf } from './registry-logins.js'
import type { Repositories } from './repositories.js'

export const PULL_ARGUMENTS = {
  chart_ref: {
    type: 'str',
    required: true,
    description: 'repository/chart, an http(s):// or oci:// URL, or the name of a chart in repo_url.',
  },
  destination: { type: 'path', required: true, description: 'The folder to put it in. It is made if it is missing.' },
  chart_version: CHART_ARGUMENTS.chart_version,
  chart_devel: { type: 'bool', description: 'Count prereleases when looking for the latest version.' },
  untar_chart: flag('Unpack it into a folder of its name.'),
  force: flag('Fetch it even if this version is there, and replace an unpacked chart that differs.'),
  provenance: flag('Fetch its .prov file too.'),
  verify_chart: flag('Check its signature.'),
  verify_chart_keyring: { type: 'path', description: 'The public keys for verify_chart.' },
  repo_url: { ...CHART_ARGUMENTS.chart_repo_url, aliases: ['url', 'chart_repo_url'] },
  repo_username: {
    type: 'str',
    aliases: ['username', 'chart_repo_username'],
    description: 'For the repository or registry.',
  },
  repo_password: {
    type: 'str',
    secret: true,
    aliases: ['password', 'chart_repo_password'],
    description: 'Goes with repo_username.',
  },
  pass_credentials: flag('Send the login to other hosts that the index names.'),
  skip_tls_certs_check: { ...flag("Do not check the server's certificate."), aliases: ['insecure_skip_tls_verify'] },
  chart_ca_cert: { type: 'path', description: "The authorities to check the server's certificate against." },
  chart_ssl_cert_file: { type: 'path', description: 'A client certificate.' },
  chart_ssl_key_file: { type: 'path', description: "The client certificate's key." },
  plain_http: CHART_ARGUMENTS.plain_http,
  ...BINARY_ARGUMENT,
} as const satisfies ArgumentSchema

export type PullArguments = Arguments<typeof PULL_ARGUMENTS>

/** The name of a repository that lasts for one pull. */
const TEMPORARY = 'repo_url'

/** Has helm pull a chart into `into`. `helm pull` takes a login only in argv, so it goes into files in `scratch`. */
export async function pull(
  args: PullArguments,
  repositories: Repositories,
  { scratch, into }: { scratch: string; into: string },
  ctx: ModuleContext,
): Promise<HelmOutput> {
  const { helm } = repositories
  const { url, login: inUrl } = addressOf(args.repo_url || args.chart_ref, ctx)
  const login = args.repo_username ? { username: args.repo_username, password: args.repo_password ?? '' } : inUrl
  const run = (configured: Helm, ref: string, ...flags: string[]): Promise<HelmOutput> =>
    configured.attempt(['pull', operand(ref), ...flags, ...flagsOf(args), `--destination=${into}`], { readOnly: true })
  const version = flagsIf(args.chart_version, `--version=${args.chart_version}`)
  const ref = addressOf(args.chart_ref, ctx).url

  if (!login) return run(helm, ref, ...version, ...flagsIf(args.repo_url, `--repo=${url}`))
  if (args.repo_url) {
    const entry = {
      ...entryFor(TEMPORARY, { url, login }),
      // With --repo, helm sends the login to whichever host the index names for the chart.
      pass_credentials_all: true,
      insecure_skip_tls_verify: args.skip_tls_certs_check,
      caFile: args.chart_ca_cert,
      certFile: args.chart_ssl_cert_file,
      keyFile: args.chart_ssl_key_file,
    }
    const confined = helm.confinedTo(scratch)
    const fetched = await fetchIndex(confined, entry, scratch)
    return fetched.rc === 0 ? run(confined, `${TEMPORARY}/${ref}`, ...version) : fetched
  }
  if (url.startsWith('oci://')) return run(loggedIn(helm, registryOf(url), login, scratch), url, ...version)

  const write = (name: string, content: JsonObject): void =>
    fs.writeFileSync(path.join(scratch, name), jsonAsYaml(content), { mode: 0o600 })
  if (url.includes('://')) {
    const chart = { apiVersion: 'v2', name: 'chart', version: '1.0.0', urls: [withLogin(url, login)] }
    write('repositories.yaml', { repositories: [{ name: TEMPORARY, url }] })
    write(`${TEMPORARY}-index.yaml`, { apiVersion: 'v1', entries: { chart: [chart] } })
    return run(helm.confinedTo(scratch), `${TEMPORARY}/chart`)
  }
  // As in helm, a repository's own login outranks the task's.
  const withTheLogin = (entry: JsonObject): JsonObject =>
    ref.startsWith(`${textAt(entry, 'name')}/`) && !entry.password
      ? { ...entry, ...login, pass_credentials_all: args.pass_credentials }
      : entry
  write('repositories.yaml', { repositories: repositories.list().map(withTheLogin) })
  return run(helm.with({ env: { HELM_REPOSITORY_CONFIG: `${scratch}/repositories.yaml` } }), ref, ...version)
}

const flagsOf = (args: PullArguments): string[] => [
  ...flagsIf(args.chart_devel, '--devel'),
  ...flagsIf(args.untar_chart, '--untar'),
  ...flagsIf(args.provenance, '--prov'),
  ...flagsIf(args.verify_chart, '--verify'),
  ...flagsIf(args.verify_chart_keyring, `--keyring=${args.verify_chart_keyring}`),
  ...flagsIf(args.pass_credentials, '--pass-credentials'),
  ...flagsIf(args.skip_tls_certs_check, '--insecure-skip-tls-verify'),
  ...flagsIf(args.chart_ca_cert, `--ca-file=${args.chart_ca_cert}`),
  ...flagsIf(args.chart_ssl_cert_file, `--cert-file=${args.chart_ssl_cert_file}`),
  ...flagsIf(args.chart_ssl_key_file, `--key-file=${args.chart_ssl_key_file}`),
  ...flagsIf(args.plain_http, '--plain-http'),
]
