import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { removeIfKilled } from '../lifetime/warden.js'
import { InputError, reasonOf } from '../values/input-error.js'

/** Lends `work` a private folder, and removes it afterwards, however the run ends. */
export async function withScratchFolder<T>(work: (folder: string) => Promise<T>, parent = os.tmpdir()): Promise<T> {
  const folder = await fs.promises.mkdtemp(path.join(parent, 'trueup-')).catch((error: unknown) => {
    throw new InputError(`Cannot make a temporary folder in ${parent}: ${reasonOf(error)}.`)
  })
  const release = removeIfKilled(folder)
  try {
    return await work(folder)
  } finally {
    fs.rmSync(folder, { recursive: true, force: true })
    release()
  }
}
