import { isUtf8 } from 'node:buffer'
import fs from 'node:fs'
import { InputError, reasonOf } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'

const BYTE_ORDER_MARKS = new Map(Object.entries({ fffe: 'utf-16le', feff: 'utf-16be' }))

/** Reads a user's file as text, without its byte order mark. */
export const readTextFile = (file: string): string => decodeText(readFile(file), file)

export const readFile = (file: string): Buffer =>
  explained(file, () => {
    const { size } = fs.statSync(file)
    refuseOverLimit(size)
    return size ? fs.readFileSync(file) : readToEnd(file)
  })

/** A pipe or a device has no size to ask for, and may have no end. */
function readToEnd(file: string): Buffer {
  const descriptor = fs.openSync(file, 'r')
  try {
    const [space, chunks] = [Buffer.allocUnsafe(2 ** 16), [] as Buffer[]]
    for (let size = 0, length; (length = fs.readSync(descriptor, space));) {
      refuseOverLimit((size += length))
      chunks.push(Buffer.from(space.subarray(0, length)))
    }
    return Buffer.concat(chunks)
  } finally {
    fs.closeSync(descriptor)
  }
}

export async function readTextStream(stream: AsyncIterable<Buffer>, name: string): Promise<string> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of stream) {
    explained(name, () => refuseOverLimit((size += chunk.length)))
    chunks.push(chunk)
  }
  return decodeText(Buffer.concat(chunks), name)
}

function refuseOverLimit(size: number): void {
  if (size > LIMITS.fileBytes) throw new Error(`it is over ${LIMITS.fileBytes / 2 ** 20} MiB`)
}

/** UTF-8, or UTF-16 with a byte order mark as PowerShell saves it: what kubectl reads. */
export const decodeText = (content: Buffer, file: string): string =>
  explained(file, () => {
    const text = new TextDecoder(BYTE_ORDER_MARKS.get(content.toString('hex', 0, 2))).decode(content)
    // The decoder puts this character in place of what it cannot read.
    if (text.includes('\ufffd') && !isUtf8(content)) throw new Error('it is not UTF-8. Save it as UTF-8')
    return text
  })

function explained<T>(file: string, read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${reasonOf(error)}.`)
  }
}
