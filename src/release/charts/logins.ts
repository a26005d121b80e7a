import fs from 'node:fs'
import path from 'node:path'
import { unescape } from 'node:querystring'
import type { ModuleContext } from '../../module/define.js'
import { InputError, messageOf } from '../../values/input-error.js'
import { flagsIf, helmFailure, operand, type Helm, type HelmOutput } from '../helm-cli.js'
import type { Chart } from './chart.js'

export interface Address {
  url: string
  username?: string
  password?: string
}

/** As long as helm itself waits. */
const TIMEOUT_SECONDS = 120

export const withoutLogin = (url: string): string => url.replace(/(?<=^[\w+.-]+:\/\/)[^/]*@/, '')

/** Takes a login out of a URL, where it would show in argv. */
export function addressOf(url: string, ctx: ModuleContext): Address {
  const [, scheme, user = '', password = '', rest] = /^([\w+.-]+:\/\/)([^/:]*):([^/]*)@(.*)$/.exec(url) ?? []
  if (!scheme) return { url }
  for (const form of [password, unescape(password)]) ctx.markSecret(form)
  return { url: scheme + rest, username: unescape(user), password: unescape(password) }
}

/** Helm takes a password on standard input only when it adds a repository. */
export function addRepository(helm: Helm, name: string, address: Address, flags: string[]): Promise<HelmOutput> {
  const login = flagsIf(address.username, `--username=${address.username}`, '--password-stdin')
  const args = ['repo', 'add', operand(name), operand(address.url), ...login, ...flags]
  return helm.attempt(args, { input: address.password, readOnly: true })
}

/** Names the chart's repository, if it has one, in a way that leaves no password in its reference or its flags. */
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
  if (!address.password) return { ...chart, isLocal: false, flags: [...chart.flags, `--repo=${repository}`] }
  const helm = chart.helm.confinedTo(chart.scratch)
  const added = await addRepository(helm, 'chart_repo_url', address, flagsIf(insecure, '--insecure-skip-tls-verify'))
  if (added.rc !== 0) throw helmFailure(added)
  return { ...chart, helm, isLocal: false, ref: `chart_repo_url/${chart.ref}` }
}

/** What lies at a URL that has a login in it, which helm could take only in argv. Undefined for any other. */
export async function fetchWithLogin(url: string, ctx: ModuleContext, insecure = false): Promise<Buffer | undefined> {
  const bare = withoutLogin(url)
  if (bare === url) return undefined
  const { password } = addressOf(url, ctx)
  if (!/^https?:/i.test(url)) {
    if (!password) return undefined
    throw new InputError(
      `The password for ${bare} would show in helm's command line. Take it out of the URL, and log in beforehand.`,
    )
  }
  const [{ openUrl, readBody, statusMessage }, { contextOptions }] = await Promise.all([
    import('../../module/http.js'),
    import('../../module/http/arguments.js'),
  ])
  const options = { forceBasicAuth: true, validateCerts: !insecure, timeout: TIMEOUT_SECONDS }
  try {
    const response = await openUrl(url, { ...contextOptions(ctx), ...options })
    const content = await readBody(response)
    if (response.status >= 300) throw new InputError(statusMessage(response))
    return content
  } catch (error) {
    ctx.signal.throwIfAborted()
    // A user name that stands alone is a token.
    throw new InputError(`Cannot fetch ${bare}: ${messageOf(error).replaceAll(url, bare)}`)
  }
}
