import fs from 'node:fs'
import path from 'node:path'
import { makeFolders } from '../../../machine/files/make-folders.js'

/** As Ansible's: `{started, finished}` while the job runs, then its result. That may hold secrets, so it is private. */
export function writeJobFile(file: string, json: string): void {
  const draft = `${file}.tmp`
  makeFolders(path.dirname(file), 0o700)
  try {
    fs.writeFileSync(draft, json, { mode: 0o600, flag: 'wx' })
    fs.renameSync(draft, file)
  } finally {
    fs.rmSync(draft, { force: true })
  }
}
