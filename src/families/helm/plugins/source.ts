import { once } from 'node:events'
import fs from 'node:fs'
import http from 'node:http'
import type { AddressInfo } from 'node:net'
import path from 'node:path'
import { withScratchFolder } from '../../../machine/files/scratch.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'
import type { Helm, HelmOutput } from '../../chart/helm-cli.js'
import { addressOf, fetchWithLogin } from '../../chart/logins.js'
import { loggedIn, registryOf } from '../registry-logins.js'

const ARCHIVE = /\.(tgz|tar\.gz)$/

type Install = (helm: Helm, source: string) => Promise<HelmOutput>

/** Where helm puts the plugin from a source. It takes the source for installed if this folder exists. */
export async function folderFor(source: string, helm: Helm, { files }: ModuleContext): Promise<string> {
  const inData = async (name: string): Promise<string> =>
    path.join(await helm.pathOf('HELM_DATA_HOME'), 'plugins', name)
  const isLocal = files.stat(source) !== undefined
  const name = path.basename(isLocal ? files.resolve(source) : source)
  if (source.startsWith('oci://')) return path.join(await helm.pathOf('HELM_PLUGINS'), name.replace(/[:@].*/, ''))
  if (ARCHIVE.test(name)) return inData(name.replace(ARCHIVE, '').replace(/(.*)-\d+\..*/, '$1'))
  return isLocal && (await helm.isAtLeast('4')) ? inData(name) : path.join(await helm.pathOf('HELM_PLUGINS'), name)
}

/** Calls `install` with a source that has no login in it, and a helm that can reach it all the same. */
export async function installFrom(
  source: string,
  folder: string,
  helm: Helm,
  ctx: ModuleContext,
  install: Install,
): Promise<HelmOutput> {
  const { url, login } = addressOf(source, ctx)
  if (!login) return install(helm, url)
  if (url.startsWith('oci://'))
    return withScratchFolder(scratch => install(loggedIn(helm, registryOf(url), login, scratch), url))
  if (!/^https?:/i.test(url))
    throw new InputError(
      `The login for ${url} would show in helm's command line. Take it out of the URL, and use a key.`,
    )
  if (ARCHIVE.test(url)) return relayed(source, ctx, local => install(helm, local))

  // Git would pass a URL's login on to its own helper in argv.
  const { origin } = new URL(url)
  const header = `Authorization: Basic ${Buffer.from(`${login.username}:${login.password}`).toString('base64')}`
  const count = Number(ctx.env.GIT_CONFIG_COUNT ?? 0)
  const env = {
    GIT_CONFIG_COUNT: String(count + 1),
    [`GIT_CONFIG_KEY_${count}`]: `http.${origin}.extraHeader`,
    [`GIT_CONFIG_VALUE_${count}`]: header,
  }
  const output = await install(helm.with({ env }), url)
  // Updates need the login too. Helm would have left it in this file, in the remote's URL.
  const config = path.join(folder, '.git/config')
  if (output.rc === 0 && ctx.files.stat(config)) {
    ctx.files.setMode(config, 0o600)
    fs.appendFileSync(config, `[http "${origin}"]\n\textraHeader = ${header}\n`)
  }
  return output
}

/** Fetches an archive and its signature, and serves them on loopback, since helm 3 installs archives only from URLs. */
async function relayed(
  source: string,
  ctx: ModuleContext,
  use: (url: string) => Promise<HelmOutput>,
): Promise<HelmOutput> {
  const name = `/${path.basename(source)}`
  const served = new Map([
    [name, await fetchWithLogin(source, ctx)],
    [`${name}.prov`, await fetchWithLogin(`${source}.prov`, ctx).catch(() => undefined)],
  ])
  // Helm 3 tells an archive by its content type.
  const server = http.createServer(({ url = '' }, response) =>
    response.writeHead(served.get(url) ? 200 : 404, { 'content-type': 'application/gzip' }).end(served.get(url)),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  try {
    return await use(`http://127.0.0.1:${(server.address() as AddressInfo).port}${name}`)
  } finally {
    server.close().closeAllConnections()
  }
}
