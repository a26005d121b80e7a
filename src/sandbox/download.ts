import fs from 'node:fs'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import { execa } from 'execa'
import { checksumOf } from '../machine/files/checksum.js'
import { fetchText, openUrl, statusMessage } from '../machine/http/client.js'
import { withoutPassword } from '../machine/http/url-login.js'
import { InputError, messageOf } from '../values/input-error.js'
import { splitLines } from '../values/lines.js'

export const KUBERNETES_VERSION = 'v1.34.3'
export const ETCD_VERSION = 'v3.6.5'
const HELM_VERSION = 'v4.2.0'

const ARCHITECTURES: Record<string, string> = { x64: 'amd64', arm64: 'arm64', ppc64: 'ppc64le', s390x: 's390x' }
const SILENCE_SECONDS = 30

export type Say = (line: string) => void

/** Fetches programs from the Kubernetes, etcd and Helm projects' own releases into `into/bin`. */
export async function downloadPrograms(names: string[], into: string, env: NodeJS.ProcessEnv, say: Say): Promise<void> {
  const architecture = ARCHITECTURES[process.arch]
  if (process.platform !== 'linux' || !architecture) {
    throw new InputError(`Kubernetes publishes no server programs for ${process.platform} on ${process.arch}.`)
  }
  const bin = path.join(into, 'bin')
  fs.mkdirSync(bin, { recursive: true })

  for (const name of names.filter(each => each.startsWith('kube'))) {
    const root = env.TRUEUP_KUBERNETES_MIRROR ?? 'https://dl.k8s.io/release'
    const url = `${root}/${KUBERNETES_VERSION}/bin/linux/${architecture}/${name}`
    await download(url, `${url}.sha256`, path.join(bin, name), env, say)
    fs.chmodSync(path.join(bin, name), 0o755)
  }
  const unpack = async (url: string, checksumUrl: string, member: string): Promise<void> => {
    const archive = path.join(into, path.basename(url))
    await download(url, checksumUrl, archive, env, say)
    await execa('tar', ['-xzf', archive, '-C', bin, '--no-same-owner', '--strip-components=1', member], { env })
    fs.rmSync(archive)
  }
  if (names.includes('etcd')) {
    const root = `${env.TRUEUP_ETCD_MIRROR ?? 'https://github.com/etcd-io/etcd/releases/download'}/${ETCD_VERSION}`
    const release = `etcd-${ETCD_VERSION}-linux-${architecture}`
    await unpack(`${root}/${release}.tar.gz`, `${root}/SHA256SUMS`, `${release}/etcd`)
  }
  if (names.includes('helm')) {
    const url = `${env.TRUEUP_HELM_MIRROR ?? 'https://get.helm.sh'}/helm-${HELM_VERSION}-linux-${architecture}.tar.gz`
    await unpack(url, `${url}.sha256sum`, `linux-${architecture}/helm`)
  }
}

async function download(url: string, sumsUrl: string, file: string, env: NodeJS.ProcessEnv, say: Say): Promise<void> {
  const name = path.basename(file)
  const options = { env, timeout: SILENCE_SECONDS, userAgent: 'trueup', useNetrc: false }
  try {
    // A line is a bare checksum, or a checksum and a file's name.
    const lines = splitLines((await fetchText(sumsUrl, options)).trim()).map(line => line.trim().split(/\s+\*?/))
    const expected = lines.find(([, listed = name]) => listed === name)?.[0]
    const response = await openUrl(url, options)
    if (response.status !== 200) {
      response.body.destroy()
      throw new Error(statusMessage(response))
    }
    const total = Number(response.headers['content-length'])
    say(`Downloading ${name}${total ? ` (${Math.ceil(total / 2 ** 20)} MiB)` : ''}`)

    let received = 0
    const quarter = (): number => (total ? Math.floor((received / total) * 4) : 0)
    response.body.on('data', (chunk: Buffer) => {
      const before = quarter()
      received += chunk.length
      if (quarter() > before) say(`  ${name}: ${quarter() * 25}%`)
    })
    await pipeline(response.body, fs.createWriteStream(file))
    if ((await checksumOf({ file }, 'sha256')) !== expected) throw new Error('its checksum is not the published one')
  } catch (error) {
    throw new InputError(`Downloading ${withoutPassword(url)} failed: ${messageOf(error)}.`)
  }
}
