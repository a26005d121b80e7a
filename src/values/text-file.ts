import fs from 'node:fs'
import { getSystemErrorMap } from 'node:util'
import { InputError, messageOf } from './input-error.js'
import { LIMITS } from './limits.js'

/** Reads a user's UTF-8 file, less its byte order mark. */
export function readTextFile(file: string): string {
  try {
    if (fs.statSync(file).size > LIMITS.fileBytes) throw new Error(`it is over ${LIMITS.fileBytes / 2 ** 20} MiB`)
    return new TextDecoder('utf-8', { fatal: true }).decode(fs.readFileSync(file))
  } catch (error) {
    const reason = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error)
    throw new InputError(`Cannot read ${file}: ${reason}.`)
  }
}
