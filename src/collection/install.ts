import path from 'node:path'
import type { Files } from '../machine/files/files.js'
import { newFileMode } from '../machine/files/staging.js'
import { makeFolders } from '../machine/files/tree.js'
import { InputError } from '../values/input-error.js'
import { COLLECTION } from './contents.js'

/** Lists the files that we wrote. No other is ever replaced or removed. */
const RECORD = '.trueup-files'

/** As for ansible-galaxy, a collections path may be given with or without its last part. */
export function collectionFolder(dest: string): string {
  const root = path.basename(dest) === 'ansible_collections' ? dest : path.join(dest, 'ansible_collections')
  return path.join(root, ...COLLECTION.split('.'))
}

/** Makes `folder` hold `contents`. A file that is right already is not touched. */
export async function install(files: Files, folder: string, contents: Map<string, string>): Promise<void> {
  const at = (name: string): string => path.join(folder, name)
  const write = async (name: string, text: string): Promise<void> => {
    const isThere = files.stat(at(name))?.isFile()
    if (isThere && files.readSource(at(name)).toString() === text) return
    makeFolders(files, path.dirname(at(name)))
    const executable = text.startsWith('#!') ? (newFileMode() & 0o444) >> 2 : 0
    await files.replace(at(name), Buffer.from(text), { mode: newFileMode() | executable })
  }
  const record = (names: Iterable<string>): Promise<void> => write(RECORD, `${[...names].sort().join('\n')}\n`)

  const ours = writtenBefore(files, folder)
  const theirs = [...contents.keys()].find(name => !ours.includes(name) && files.stat(at(name), { follow: false }))
  if (theirs) throw new InputError(`trueup did not write ${at(theirs)}, so it will not replace it. Move it away.`)

  // The record is written first, so that the next run knows the files of an interrupted one as ours.
  await record(new Set([...ours, ...contents.keys()]))
  for (const [name, text] of contents) await write(name, text)
  for (const name of ours) if (!contents.has(name) && files.stat(at(name))?.isFile()) files.remove(at(name))
  await record(contents.keys())
}

function writtenBefore(files: Files, folder: string): string[] {
  const record = path.join(folder, RECORD)
  if (files.stat(record)) {
    const names = files.readSourceText(record).split(/\r?\n/)
    return names.filter(name => name && !name.split('/').includes('..'))
  }
  const found = files.stat(folder, { follow: false })
  if (!found || (files.stat(folder)?.isDirectory() && files.list(folder).length === 0)) return []
  throw new InputError(`${folder} exists, and trueup did not write it. Move it away, or choose another --dest.`)
}
