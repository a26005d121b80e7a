import fs from 'node:fs'
import path from 'node:path'
import { removeIfKilled } from '../lifetime/warden.js'
import { InputError, errorCode, reasonOf } from '../values/input-error.js'
import { decodeText, readFile } from '../values/text-file.js'
import { beside, keepOwner, overwrite, stage, type Content, type Replacement } from './file-staging.js'
import { copyExtendedAttributes } from './file-xattrs.js'

export interface FileSettings {
  /** What relative paths start from. */
  cwd: string
  /** Where `find` looks before `cwd`. */
  searchFolders?: string[]
  /** Opens a vault; other content comes back as it is. */
  decrypt?: (content: Buffer, file: string) => Buffer
}

const ABSENT = ['ENOENT', 'ENOTDIR', 'ELOOP']

/** A module's way to this machine's files. In check mode, nothing written through it is stored. */
export class Files {
  constructor(
    private readonly settings: FileSettings,
    readonly checkMode: boolean,
    /** What checked tasks would have written, by absolute path. */
    private readonly forecast?: Map<string, Buffer>,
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

  /** As `find`; but in a forecast, also a file that an earlier task would have written, or a folder of such files. */
  findAhead(name: string): string {
    const folders = [...(this.settings.searchFolders ?? []), this.settings.cwd]
    return findFile(name, folders, file => fs.existsSync(file) || this.isForeseen(file))
  }

  /** Whether `findAhead` gave a folder. */
  isFolder(found: string): boolean {
    return this.stat(found)?.isDirectory() ?? this.foreseenIn(found).length > 0
  }

  /** The files that earlier tasks would have written under a folder, by their paths inside it. */
  foreseenIn(folder: string): string[] {
    const top = path.join(this.resolve(folder), '/')
    return [...(this.forecast?.keys() ?? [])].flatMap(file => (file.startsWith(top) ? [file.slice(top.length)] : []))
  }

  /** Finds a file and reads it. In a forecast, it is as an earlier task would have written it. */
  load(name: string): { file: string; bytes: Buffer } {
    const file = this.findAhead(name)
    return { file, bytes: this.forecast?.get(file) ?? this.readSource(file) }
  }

  loadText(name: string): { file: string; text: string } {
    const { file, bytes } = this.load(name)
    return { file, text: decodeText(bytes, file) }
  }

  /** Unlike `resolve`, it leaves '' and '..' to the system, so neither can come to mean the working folder. */
  locate(name: string): string {
    return name === '' || path.isAbsolute(name) ? name : `${this.settings.cwd}/${name}`
  }

  /** Undefined if nothing is there. */
  stat(name: string, { follow = true } = {}): fs.Stats | undefined {
    try {
      return (follow ? fs.statSync : fs.lstatSync)(this.locate(name))
    } catch (error) {
      if (ABSENT.includes(errorCode(error) ?? '')) return undefined
      throw refusal('examine', name, error)
    }
  }

  /** The names in a folder, sorted. */
  list(name: string): string[] {
    return attempt('list', name, () => fs.readdirSync(this.locate(name)).sort())
  }

  /** What a symbolic link holds, or undefined for anything else. */
  linkTarget(name: string): string | undefined {
    return this.stat(name, { follow: false })?.isSymbolicLink() ? fs.readlinkSync(this.locate(name)) : undefined
  }

  /** The absolute path with every link followed, even to where nothing is yet. */
  realPath(name: string, visited: string[] = []): string {
    if (this.stat(name)) return fs.realpathSync.native(this.locate(name))
    const file = path.join(this.realPath(path.dirname(name), visited), path.basename(name))
    const target = visited.includes(file) ? undefined : this.linkTarget(file)
    return target ? this.realPath(path.resolve(path.dirname(file), target), [...visited, file]) : file
  }

  /** Fails if the parent is missing or the name is taken. */
  makeDirectory(name: string, mode?: number): void {
    this.write('create', name, file => fs.mkdirSync(file, { mode }))
  }

  /** An empty file. Fails if the name is taken. */
  create(name: string, mode?: number): void {
    this.write('create', name, file => fs.writeFileSync(file, '', { flag: 'wx', mode }))
  }

  /** A folder goes with all that it holds; a link goes alone, even when written with a trailing slash. */
  remove(name: string): void {
    this.write('remove', name, file => fs.rmSync(file.replace(/(?<=[^/])\/+$/, ''), { recursive: true, force: true }))
  }

  setMode(name: string, mode: number): void {
    this.write('set the mode of', name, file => fs.chmodSync(file, mode))
  }

  setOwner(name: string, uid: number, gid: number): void {
    this.write('set the owner of', name, file => fs.lchownSync(file, uid, gid))
  }

  setTimes(name: string, accessed: number, modified: number): void {
    this.write('set the times of', name, file => fs.lutimesSync(file, accessed, modified))
  }

  /** Takes the place of any file or link at `name` in one step. */
  link(kind: 'symbolic' | 'hard', target: string, name: string): void {
    this.write('link', name, file => {
      const staged = beside(file)
      try {
        if (kind === 'hard') fs.linkSync(this.locate(target), staged)
        else fs.symlinkSync(target, staged)
        fs.renameSync(staged, file)
      } finally {
        fs.rmSync(staged, { force: true })
      }
    })
  }

  /** Copies a file to a dated name beside it, and gives that name. */
  backUp(name: string): string {
    const now = new Date()
    const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000)
    const stamp = local.toISOString().slice(0, 19).replace('T', '@')
    // Ansible's number is that of a process for each task. Ours is the same all run, so it counts on from there.
    let serial = process.pid
    while (this.stat(`${name}.${serial}.${stamp}~`)) serial++
    const backup = `${name}.${serial}.${stamp}~`
    this.write('back up', name, file => {
      const { uid, gid, mode, atime, mtime } = fs.statSync(file)
      fs.copyFileSync(file, this.locate(backup), fs.constants.COPYFILE_EXCL)
      keepOwner(this.locate(backup), uid, gid)
      // Even its owner cannot give attributes to a read-only file.
      fs.chmodSync(this.locate(backup), 0o600)
      copyExtendedAttributes(file, this.locate(backup))
      fs.chmodSync(this.locate(backup), mode)
      fs.utimesSync(this.locate(backup), atime, mtime)
    })
    return backup
  }

  /** Readers see the old file or the new one, never a part. What `options` leaves out is kept from the old one. */
  async replace(name: string, content: Content, options: Replacement = {}): Promise<void> {
    if (this.checkMode && Buffer.isBuffer(content)) this.forecast?.set(this.resolve(name), content)
    if (this.checkMode) return
    const file = this.locate(name)
    const old = this.stat(name)
    const staged = beside(file, options.unsafe && !isAccessible(path.dirname(file), fs.constants.W_OK))
    const release = removeIfKilled(staged)
    try {
      await stage(staged, content, old && { file, stats: old }, options)
      await options.approve?.(staged)
      try {
        fs.renameSync(staged, file)
      } catch (error) {
        if (!options.unsafe) throw error
        await overwrite(file, staged, options)
      }
    } catch (error) {
      throw errorCode(error) ? refusal('write', name, error) : error
    } finally {
      fs.rmSync(staged, { force: true })
      release()
    }
  }

  private isForeseen(file: string): boolean {
    return Boolean(this.forecast?.has(file)) || this.foreseenIn(file).length > 0
  }

  private write(verb: string, name: string, action: (file: string) => unknown): void {
    if (!this.checkMode) attempt(verb, name, () => action(this.locate(name)))
  }
}

function attempt<T>(verb: string, name: string, action: () => T): T {
  try {
    return action()
  } catch (error) {
    throw refusal(verb, name, error)
  }
}

const refusal = (verb: string, name: string, error: unknown): InputError =>
  new InputError(`Cannot ${verb} ${name}: ${reasonOf(error)}.`)

export function isAccessible(file: string, access: number): boolean {
  try {
    fs.accessSync(file, access)
    return true
  } catch {
    return false
  }
}

export function findFile(name: string, folders: string[], exists: (file: string) => boolean = fs.existsSync): string {
  const candidates = [...new Set(folders.map(folder => path.resolve(folder, name)))]
  const found = candidates.find(file => exists(file))
  if (!found) throw new InputError(`Could not find or access '${name}'. Searched: ${candidates.join(', ')}.`)
  return found
}
