import fs from 'node:fs'
import path from 'node:path'
import { loginIn, withLogin, withoutLogin, type Login } from '../../machine/http/url-login.js'
import type { ModuleContext } from '../../module/define.js'
import { InputError, messageOf } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { jsonAsYaml } from '../../yaml/manifest.js'
import type { Chart } from './chart.js'
import { flagsIf, type Helm, type HelmOutput } from './helm-cli.js'

/** A repository's URL, with any login split off. */
export interface Address {
  url: string
  login?: Login
}

/** As long as helm itself waits. */
const TIMEOUT_SECONDS = 120

/** Takes a login out of a URL, where it would show in argv. A lone user name is a token, except for the likes of ssh. */
export function addressOf(url: string, ctx: ModuleContext): Address {
  const found = loginIn(url)
  if (!found || (!found.password && !/^(\w+\+)?(https?|oci):/i.test(url))) return { url }
  const { secret, ...login } = found
  for (const form of [secret, login.password || login.username]) ctx.markSecret(form)
  return { url: withoutLogin(url), login }
}

/** An entry of helm's repositories.yaml. Helm sends its two fields only if both are set, so a token stays in the URL. */
export function entryFor(name: string, { url, login }: Address): JsonObject {
  const isWhole = !login || (login.username && login.password)
  return isWhole ? { name, url, ...login } : { name, url: withLogin(url, login), username: '', password: '' }
}

/** Lists the one repository in `folder` and has helm fetch its index: `helm repo add` takes a user name only in argv. */
export async function fetchIndex(helm: Helm, entry: JsonObject, folder: string): Promise<HelmOutput> {
  const list = path.join(folder, 'repositories.yaml')
  fs.writeFileSync(list, jsonAsYaml({ repositories: [entry] }), { mode: 0o600 })
  const args = ['repo', 'update', ...flagsIf(!(await helm.isAtLeast('4')), '--fail-on-repo-update-fail')]
  return helm.attempt(args, { env: { HELM_REPOSITORY_CONFIG: list }, readOnly: true })
}

/** Names the chart's repository, if it has one, in a way that leaves no login in its reference or its flags. */
export async function locateChart(
  chart: Chart,
  { repository, insecure }: { repository?: string; insecure?: boolean },
  ctx: ModuleContext,
): Promise<Chart> {
  const archive = await fetchWithLogin(chart.ref, ctx, insecure)
  if (archive) {
    const ref = path.join(chart.scratch, 'chart.tgz')
    fs.writeFileSync(ref, archive)
    return { ...chart, ref, isLocal: true }
  }
  if (!repository) return chart
  const address = addressOf(repository, ctx)
  if (!address.login) return { ...chart, isLocal: false, flags: [...chart.flags, `--repo=${repository}`] }
  const helm = chart.helm.confinedTo(chart.scratch)
  const entry = { ...entryFor('chart_repo_url', address), insecure_skip_tls_verify: insecure }
  const fetched = await fetchIndex(helm, entry, chart.scratch)
  if (fetched.rc !== 0) throw helm.failure(fetched)
  return { ...chart, helm, isLocal: false, ref: `chart_repo_url/${chart.ref}` }
}

/** Downloads a URL that has a login in it, which helm could take only in argv. Undefined for any other. */
export async function fetchWithLogin(url: string, ctx: ModuleContext, insecure = false): Promise<Buffer | undefined> {
  const { url: bare, login } = addressOf(url, ctx)
  if (!login) return undefined
  if (!/^https?:/i.test(url)) {
    throw new InputError(
      `The login for ${bare} would show in helm's command line. Take it out of the URL, and log in beforehand.`,
    )
  }
  const [{ openUrl, readBody, statusMessage }, { contextOptions }] = await Promise.all([
    import('../../machine/http/client.js'),
    import('../builtin/http/arguments.js'),
  ])
  const options = { forceBasicAuth: true, validateCerts: !insecure, timeout: TIMEOUT_SECONDS }
  try {
    const response = await openUrl(url, { ...contextOptions(ctx), ...options })
    const content = await readBody(response)
    if (response.status >= 300) throw new InputError(statusMessage(response))
    return content
  } catch (error) {
    ctx.signal.throwIfAborted()
    throw new InputError(`Cannot fetch ${bare}: ${messageOf(error)}`)
  }
}
