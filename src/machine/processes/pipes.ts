import { execFile } from 'node:child_process'
import fs from 'node:fs'
import net from 'node:net'
import os from 'node:os'
import { promisify } from 'node:util'
import { InputError, reasonOf } from '../../values/input-error.js'
import { makeTempFolder, tempAdvice, tempRoot } from '../files/temp-folder.js'

export interface Pipes {
  /** A child's standard input, output and error. */
  childEnds: number[]
  /** Our ends of its output and error. */
  readers: net.Socket[]
  releaseChildEnds(): void
  close(): void
}

/**
 * Node's own "pipes" are sockets, which Linux will not open by name: `echo oops >/dev/stderr` and
 * `kubectl apply -f /dev/stdin` fail on them. These are FIFOs and a file, whose names are gone before the child starts.
 */
export async function openPipes(input: string | Buffer | undefined): Promise<Pipes> {
  const { folder, remove } = makeTempFolder()
  try {
    const fifos = [`${folder}/out`, `${folder}/err`]
    await promisify(execFile)('mkfifo', fifos, { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } })
    // First, since a full disk fails it, and a reader left open would keep this process alive.
    const stdin = input?.length ? namelessFile(`${folder}/in`, input) : fs.openSync(os.devNull, 'r')
    const readers = fifos.map(
      fifo =>
        new net.Socket({ fd: fs.openSync(fifo, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK), writable: false }),
    )
    const childEnds = [stdin, ...fifos.map(fifo => fs.openSync(fifo, 'w'))]
    const releaseChildEnds = (): void => childEnds.splice(0).forEach(fd => fs.closeSync(fd))
    const close = (): void => {
      releaseChildEnds()
      for (const reader of readers) reader.destroy()
    }
    return { childEnds, readers, releaseChildEnds, close }
  } catch (error) {
    throw new InputError(`Cannot make pipes in ${tempRoot()}: ${reasonOf(error)}.${tempAdvice(tempRoot())}`)
  } finally {
    remove()
  }
}

/** The content may be a secret, so it is written only once the file has lost its name. */
function namelessFile(file: string, content: string | Buffer): number {
  const writer = fs.openSync(file, 'wx', 0o600)
  try {
    const reader = fs.openSync(file, 'r')
    fs.unlinkSync(file)
    fs.writeFileSync(writer, content)
    return reader
  } finally {
    fs.closeSync(writer)
  }
}
