import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { pipeline } from 'node:stream/promises'
import { execa } from 'execa'
import { InputError, messageOf } from '../values/input-error.js'

export const KUBERNETES_VERSION = 'v1.34.3'
export const ETCD_VERSION = 'v3.6.5'
export const HELM_VERSION = 'v4.2.0'

const ARCHITECTURES: Record<string, string> = { x64: 'amd64', arm64: 'arm64', ppc64: 'ppc64le', s390x: 's390x' }
const STALL_TIMEOUT_MS = 30_000

/** Fetches programs from the Kubernetes, etcd and Helm projects' own releases into `into/bin`. */
export async function downloadPrograms(
  names: string[],
  into: string,
  env: NodeJS.ProcessEnv,
  say: (line: string) => void,
): Promise<void> {
  const architecture = ARCHITECTURES[process.arch]
  if (process.platform !== 'linux' || !architecture) {
    throw new InputError(`Kubernetes publishes no server programs for ${process.platform} on ${process.arch}.`)
  }
  const bin = path.join(into, 'bin')
  fs.mkdirSync(bin, { recursive: true })

  for (const name of names.filter(each => each.startsWith('kube'))) {
    const root = env.TRUEUP_KUBERNETES_MIRROR ?? 'https://dl.k8s.io/release'
    const url = `${root}/${KUBERNETES_VERSION}/bin/linux/${architecture}/${name}`
    await download(url, `${url}.sha256`, path.join(bin, name), say)
    fs.chmodSync(path.join(bin, name), 0o755)
  }
  const unpack = async (url: string, checksumUrl: string, member: string): Promise<void> => {
    const archive = path.join(into, path.basename(url))
    await download(url, checksumUrl, archive, say)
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

async function download(url: string, checksumUrl: string, file: string, say: (line: string) => void): Promise<void> {
  const name = path.basename(file)
  const stalled = new AbortController()
  const timer = setTimeout(
    () => stalled.abort(new Error(`nothing came for ${STALL_TIMEOUT_MS / 1000} s`)),
    STALL_TIMEOUT_MS,
  )
  const get = async (address: string): Promise<Response> => {
    const response = await fetch(address, { signal: stalled.signal })
    if (!response.ok) throw new Error(`${address} answered ${response.status}`)
    return response
  }
  try {
    // A line is a bare checksum, or a checksum and a file's name.
    const lines = (await (await get(checksumUrl)).text())
      .trim()
      .split('\n')
      .map(line => line.trim().split(/\s+\*?/))
    const expected = lines.find(([, listed = name]) => listed === name)?.[0]
    const response = await get(url)
    const total = Number(response.headers.get('content-length'))
    const hash = createHash('sha256')
    say(`Downloading ${name}${total ? ` (${Math.ceil(total / 2 ** 20)} MiB)` : ''}`)

    let received = 0
    const quarter = (): number => (total ? Math.floor((received / total) * 4) : 0)
    const watch = async function* (chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks) {
        const before = quarter()
        received += chunk.length
        if (quarter() > before) say(`  ${name}: ${quarter() * 25}%`)
        hash.update(chunk)
        timer.refresh()
        yield chunk
      }
    }
    await pipeline(watch(response.body ?? new Blob([]).stream()), fs.createWriteStream(file))
    if (hash.digest('hex') !== expected) throw new Error('its checksum is not the published one')
  } catch (error) {
    throw new InputError(`Downloading ${url} failed: ${messageOf((error as Error).cause ?? error)}.`)
  } finally {
    clearTimeout(timer)
  }
}
