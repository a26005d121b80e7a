import fs from 'node:fs'
import path from 'node:path'
import pickBy from 'lodash/pickBy.js'
import { removeIfKilled } from '../lifetime/warden.js'
import { InputError, errorCode, reasonOf } from '../values/input-error.js'
import { LIMITS } from '../values/limits.js'
import { decodeText, readFile } from '../values/text-file.js'
import { Doubts, type Doubt } from './doubts.js'
import { ABSENT, type Attributes, type FileForecast, type Found } from './file-forecast.js'
import { PERMISSION_BITS } from './file-mode.js'
import { beside, keepOwner, newFileMode, overwrite, stage, type Content, type Replacement } from './file-staging.js'
import { copyExtendedAttributes } from './file-xattrs.js'

export interface FileSettings {
  /** What relative paths start from. */
  cwd: string
  /** Where `find` looks before `cwd`. */
  searchFolders?: string[]
  /** Opens a vault; other content comes back as it is. */
  decrypt?: (content: Buffer, file: string) => Buffer
}

/** A module's way to this machine's files. In check mode nothing is stored: writes go to the forecast, if any, and reads see it. */
export class Files {
  constructor(
    private readonly settings: FileSettings,
    readonly checkMode: boolean,
    readonly forecast?: FileForecast,
    /** Hears of what is read that the forecast is not sure of. */
    readonly doubts = new Doubts(),
  ) {}

  /** The same files, with relative paths from another folder. */
  from(cwd: string): Files {
    return new Files({ ...this.settings, cwd }, this.checkMode, this.forecast, this.doubts)
  }

  resolve(name: string): string {
    return path.resolve(this.settings.cwd, name)
  }

  /** The absolute path of a file that comes with the playbook, looked for where Ansible would look. */
  find(name: string): string {
    return this.findIn([...(this.settings.searchFolders ?? []), this.settings.cwd], name)
  }

  /** As `seekIn`, but it must be there. */
  findIn(folders: string[], name: string): string {
    const found = this.seekIn(folders, name)
    if (found) return found
    const searched = new Set(folders.map(folder => path.resolve(folder, name)))
    throw new InputError(`Could not find or access '${name}'. Searched: ${[...searched].join(', ')}.`)
  }

  /** The absolute path of a name in the first folder that has it. */
  seekIn(folders: string[], name: string, fits: (stats: fs.Stats) => boolean = () => true): string | undefined {
    const candidates = folders.map(folder => path.resolve(folder, name))
    const unheard = new Files(this.settings, this.checkMode, this.forecast)
    const found = candidates.find(file => {
      const stats = unheard.peek(file)
      return stats && fits(stats)
    })
    // The places that it is not in matter only if it is in none.
    if (this.forecast) for (const file of found ? [found] : candidates) this.peek(file)
    return found
  }

  /** Where on the disk a file's content is: for a would-be file, that is a temporary one. It is only to be read. */
  stored(name: string): string {
    const found = this.foreseen(name)
    if (!found) return this.locate(name)
    if (found.isBlank) throw new InputError(`${name} is yet to be written.`)
    if (!found.stats || !found.stored) throw new InputError(`Cannot read ${name}: an earlier task would remove it.`)
    return found.stored
  }

  /** As `stored`, for a program that looks at a link itself, or only at the kind of file. */
  standIn(name: string): string {
    return this.foreseen(name, false)?.stored ?? this.locate(name)
  }

  read(name: string): Buffer {
    if (this.forecast && !this.forecast.isEmpty) this.doubts.note(this.look(name)?.doubt)
    return readFile(this.stored(name))
  }

  /** Whether this user has the rights of `fs.access` to it. What has no known content cannot be read. */
  allows(name: string, access: number): boolean {
    const found = this.foreseen(name)
    if (!found) return isAccessible(this.locate(name), access)
    return found.stats !== undefined && !(found.isBlank && access & fs.constants.R_OK) && grants(found.stats, access)
  }

  /** The content of a file that comes with the playbook, which may be a vault. */
  readSource(file: string): Buffer {
    const content = this.read(file)
    return this.settings.decrypt?.(content, file) ?? content
  }

  readSourceText(file: string): string {
    return decodeText(this.readSource(file), file)
  }

  isFolder(name: string): boolean {
    return this.stat(name)?.isDirectory() ?? false
  }

  /** Finds a file and reads it. */
  load(name: string): { file: string; bytes: Buffer } {
    const file = this.find(name)
    return { file, bytes: this.readSource(file) }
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
    const found = this.foreseen(name, follow)
    if (found) return found.stats
    try {
      return (follow ? fs.statSync : fs.lstatSync)(this.locate(name))
    } catch (error) {
      if (ABSENT.includes(errorCode(error) ?? '')) return undefined
      throw refusal('examine', name, error)
    }
  }

  /** As `stat`, but undefined for whatever cannot be examined, as with Python's `os.path` tests. */
  peek(name: string, options?: { follow: boolean }): fs.Stats | undefined {
    try {
      return this.stat(name, options)
    } catch {
      return undefined
    }
  }

  /** The names in a folder, sorted. */
  list(name: string): string[] {
    const { forecast } = this
    const found = this.look(name)
    if (!forecast || !found?.stats?.isDirectory())
      return attempt('list', name, () => fs.readdirSync(this.stored(name)).sort())
    this.doubts.note(forecast.doubtIn(found))
    return attempt('list', name, () => forecast.list(found).sort())
  }

  /** What a symbolic link holds, or undefined for anything else. */
  linkTarget(name: string): string | undefined {
    return this.stat(name, { follow: false })?.isSymbolicLink() ? fs.readlinkSync(this.standIn(name)) : undefined
  }

  /** The absolute path with every link followed, even to where nothing is yet. */
  realPath(name: string, visited: string[] = []): string {
    if (this.stat(name)) return this.foreseen(name)?.file ?? fs.realpathSync.native(this.locate(name))
    const file = path.join(this.realPath(path.dirname(name), visited), path.basename(name))
    const target = visited.includes(file) ? undefined : this.linkTarget(file)
    return target ? this.realPath(path.resolve(path.dirname(file), target), [...visited, file]) : file
  }

  /** Fails if the parent is missing or the name is taken. */
  makeDirectory(name: string, mode?: number): void {
    this.write('create', name, file => fs.mkdirSync(file, { mode }))
    this.put(name, fs.mkdirSync, { mode: (mode ?? 0o777) & ~process.umask() })
  }

  /** An empty file. Fails if the name is taken. */
  create(name: string, mode?: number): void {
    this.write('create', name, file => fs.writeFileSync(file, '', { flag: 'wx', mode }))
    this.foresee(name, Buffer.alloc(0), { mode })
  }

  /** A folder goes with all that it holds; a link goes alone, even when written with a trailing slash. */
  remove(name: string): void {
    const file = this.locate(name).replace(/(?<=[^/])\/+$/, '')
    this.write('remove', name, () => fs.rmSync(file, { recursive: true, force: true }))
    if (file) this.forecast?.remove(file)
  }

  setMode(name: string, mode: number): void {
    this.write('set the mode of', name, file => fs.chmodSync(file, mode))
    this.alter(this.forecast?.find(this.locate(name), true), { mode })
  }

  setOwner(name: string, uid: number, gid: number): void {
    this.write('set the owner of', name, file => fs.lchownSync(file, uid, gid))
    this.alter(this.forecast?.find(this.locate(name), false), { uid, gid })
  }

  setTimes(name: string, accessed: number, modified: number): void {
    this.write('set the times of', name, file => fs.lutimesSync(file, accessed, modified))
    this.alter(this.forecast?.find(this.locate(name), false), { atimeMs: accessed * 1000, mtimeMs: modified * 1000 })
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
    if (kind === 'symbolic') return void this.put(name, standIn => fs.symlinkSync(target, standIn))
    const origin = this.forecast?.find(this.locate(target), false)
    if (!origin?.stored || !origin.stats) return
    const linked = this.forecast?.putAlias(this.locate(name), origin.stored, origin.isBlank)
    this.alter(linked, { nlink: origin.stats.nlink + 1 })
    if (linked && origin.doubt) this.forecast?.doubt(linked.file, origin.doubt)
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
    if (this.checkMode) return this.foresee(name, content, options)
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

  /** Enters a file into the forecast, if there is one. Without `content`, it would exist but what it holds is unknown. */
  foresee(name: string, content: Content | undefined, { mode, uid, gid }: Replacement = {}): void {
    if (!this.forecast) return
    const old = this.forecast.find(this.locate(name), true).stats
    const isBlank = !content || (!Buffer.isBuffer(content) && fs.statSync(content.file).size > LIMITS.fileBytes)
    const make = (standIn: string): void => {
      if (isBlank || Buffer.isBuffer(content)) fs.writeFileSync(standIn, isBlank ? '' : (content as Buffer))
      else fs.copyFileSync(content.file, standIn)
      fs.chmodSync(standIn, 0o600)
    }
    const attributes = { mode: mode ?? old?.mode ?? newFileMode(), uid: uid ?? old?.uid, gid: gid ?? old?.gid }
    const file = this.put(name, make, attributes, isBlank) ?? ''
    const doubt = isBlank ? 'unknown' : this.doubts.about(file)
    if (doubt) this.forecast.doubt(file, doubt)
  }

  /** Something that check mode leaves out would make this file. One that is there already stands for it. */
  expect(name: string): void {
    if (this.forecast && !this.forecast.find(this.locate(name), true).stats) this.foresee(name, undefined)
  }

  /** Something that check mode leaves out may alter this file. If it is a folder, what it holds gets `inFolder`. */
  doubt(name: string, { inFolder }: { inFolder: Doubt | undefined }): void {
    const found = this.tryToFind(name)
    const doubt = found?.stats?.isDirectory() ? inFolder : 'unknown'
    if (found && doubt) this.forecast?.doubt(found.file, doubt)
  }

  /** Whether earlier tasks would have written, altered or removed it. */
  isForecast(name: string): boolean {
    return this.foreseen(name) !== undefined
  }

  /** Whether a program that is given this path might find something else there in the real run. */
  differsFromDisk(name: string): boolean {
    const found = this.tryToFind(name)
    if (!found?.stats && !fs.existsSync(this.locate(name))) return false
    return Boolean(found && (found.time || found.doubt === 'unknown' || this.forecast?.touches(found.file)))
  }

  /** For a word that may be no path at all. */
  private tryToFind(name: string): Found | undefined {
    try {
      return this.forecast?.find(this.locate(name), true)
    } catch {
      return undefined
    }
  }

  /** Undefined where the disk has the answer. */
  private foreseen(name: string, follow = true): Found | undefined {
    const found = this.look(name, follow)
    return found?.isForecast ? found : undefined
  }

  private look(name: string, follow = true): Found | undefined {
    const { forecast } = this
    if (!forecast || forecast.isEmpty || !name) return undefined
    const found = attempt('examine', name, () => forecast.find(this.locate(name), follow))
    if (found.doubt) this.doubts.notePath(found.file, found.doubt, found.stats !== undefined)
    return found
  }

  /** Gives the real path. */
  private put(
    name: string,
    make: (standIn: string) => unknown,
    values: Attributes = {},
    isBlank = false,
  ): string | undefined {
    const file = this.locate(name).replace(/(?<=[^/])\/+$/, '')
    const found = attempt('write', name, () => this.forecast?.put(file, make, { isBlank }))
    this.alter(found, values)
    return found?.file
  }

  /** As for the system, an owner of -1 is left as it is. */
  private alter(found: Found | undefined, values: Attributes): void {
    if (!found?.stats) return
    const given: Attributes = pickBy(values, value => value !== undefined && value !== -1)
    if (given.mode !== undefined) given.mode = (found.stats.mode & ~PERMISSION_BITS) | (given.mode & PERMISSION_BITS)
    this.forecast?.setAttributes(found, given)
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

function grants(stats: fs.Stats, access: number): boolean {
  const { mode, uid, gid } = stats
  const user = process.geteuid?.() ?? 0
  if (user === 0) return !(access & fs.constants.X_OK) || stats.isDirectory() || (mode & 0o111) !== 0
  const shift = uid === user ? 6 : process.getgroups?.().includes(gid) ? 3 : 0
  return ((mode >> shift) & access) === access
}
