import fs from 'node:fs'
import { InputError, reasonOf } from './input-error.js'
import { LIMITS } from './limits.js'

/** Reads a user's UTF-8 file, less its byte order mark. */
export const readTextFile = (file: string): string => decodeText(readFile(file), file)

export const readFile = (file: string): Buffer =>
  explained(file, () => {
    if (fs.statSync(file).size > LIMITS.fileBytes) throw new Error(`it is over ${LIMITS.fileBytes / 2 ** 20} MiB`)
    return fs.readFileSync(file)
  })

export const decodeText = (content: Buffer, file: string): string =>
  explained(file, () => new TextDecoder('utf-8', { fatal: true }).decode(content))

function explained<T>(file: string, read: () => T): T {
  try {
    return read()
  } catch (error) {
    throw new InputError(`Cannot read ${file}: ${reasonOf(error)}.`)
  }
}
