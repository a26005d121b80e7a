import fs from 'node:fs'
import path from 'node:path'
import { InputError } from '../values/input-error.js'
import { decodeText, readFile } from '../values/text-file.js'

export interface FileSettings {
  /** What relative paths start from. */
  cwd: string
  /** Where `find` looks before `cwd`. */
  searchFolders?: string[]
  /** Opens a vault; other content comes back as it is. */
  decrypt?: (content: Buffer, file: string) => Buffer
}

/** A module's way to this machine's files. In check mode, nothing written through it is stored. */
export class Files {
  constructor(
    private readonly settings: FileSettings,
    readonly checkMode: boolean,
  ) {}

  resolve(name: string): string {
    return path.resolve(this.settings.cwd, name)
  }

  /** The absolute path of a file that comes with the playbook, looked for where Ansible would look. */
  find(name: string): string {
    return findFile(name, [...(this.settings.searchFolders ?? []), this.settings.cwd])
  }

  /** The content of a file that comes with the playbook, which may be a vault. */
  readSource(file: string): Buffer {
    const content = readFile(file)
    return this.settings.decrypt?.(content, file) ?? content
  }

  readSourceText(file: string): string {
    return decodeText(this.readSource(file), file)
  }
}

export function findFile(name: string, folders: string[]): string {
  const candidates = [...new Set(folders.map(folder => path.resolve(folder, name)))]
  const found = candidates.find(file => fs.existsSync(file))
  if (!found) throw new InputError(`Could not find or access '${name}'. Searched: ${candidates.join(', ')}.`)
  return found
}
