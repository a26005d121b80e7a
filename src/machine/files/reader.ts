import fs from 'node:fs'
import path from 'node:path'
import { InputError, errorCode, reasonOf } from '../../values/input-error.js'
import { Doubts } from '../doubts.js'
import { ABSENT, type FileForecast, type Found } from './forecast.js'
import { decodeText, readFile } from './text-file.js'

export interface FileSettings {
  /** What relative paths start from. */
  cwd: string
  /** Where `find` looks before `cwd`. */
  searchFolders?: string[]
  /** Decrypts a vault; other content comes back as it is. */
  decrypt?: (content: Buffer, file: string) => Buffer
}

/** Finds and reads this machine's files. With a forecast, it sees them as the checked tasks would have left them. */
export class FileReader {
  constructor(
    protected readonly settings: FileSettings,
    readonly checkMode: boolean,
    readonly forecast?: FileForecast,
    /** Collects the forecast's doubts about the files that are read. */
    readonly doubts = new Doubts(),
  ) {}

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
    const withoutDoubts = new FileReader(this.settings, this.checkMode, this.forecast)
    const found = candidates.find(file => {
      const stats = withoutDoubts.peek(file)
      return stats && fits(stats)
    })
    // Doubts about the other candidates count only if nothing was found.
    if (this.forecast) for (const file of found ? [found] : candidates) this.peek(file)
    return found
  }

  /** Where on the disk a file's content is: for a would-be file, that is a temporary one. It is only to be read. */
  stored(name: string): string {
    const found = this.fromForecast(name)
    if (!found) return this.locate(name)
    if (found.isBlank) throw new InputError(`${name} is yet to be written.`)
    if (!found.stats || !found.stored) throw new InputError(`Cannot read ${name}: an earlier task would remove it.`)
    return found.stored
  }

  /** As `stored`, for a program that looks at a link itself, or only at the kind of file. */
  standIn(name: string): string {
    return this.fromForecast(name, false)?.stored ?? this.locate(name)
  }

  read(name: string): Buffer {
    if (this.forecast && !this.forecast.isEmpty) this.doubts.note(this.findNotingDoubts(name)?.doubt)
    return readFile(this.stored(name))
  }

  /** Whether this user has the rights of `fs.access` to it. A would-be file with unknown content cannot be read. */
  allows(name: string, access: number): boolean {
    const found = this.fromForecast(name)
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
    const found = this.fromForecast(name, follow)
    if (found) return found.stats
    try {
      return (follow ? fs.statSync : fs.lstatSync)(this.locate(name))
    } catch (error) {
      if (ABSENT.includes(errorCode(error) ?? '')) return undefined
      throw fileError('examine', name, error)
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
    const found = this.findNotingDoubts(name)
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
    if (this.stat(name)) return this.fromForecast(name)?.file ?? fs.realpathSync.native(this.locate(name))
    const file = path.join(this.realPath(path.dirname(name), visited), path.basename(name))
    const target = visited.includes(file) ? undefined : this.linkTarget(file)
    return target ? this.realPath(path.resolve(path.dirname(file), target), [...visited, file]) : file
  }

  /** Whether earlier tasks would have written, altered or removed it. */
  isForecast(name: string): boolean {
    return this.fromForecast(name) !== undefined
  }

  /** Whether a program that is given this path might find something else there in the real run. */
  differsFromDisk(name: string): boolean {
    const found = this.tryToFind(name)
    if (!found?.stats && !fs.existsSync(this.locate(name))) return false
    return Boolean(found && (found.time || found.doubt === 'unknown' || this.forecast?.touches(found.file)))
  }

  /** For a word that may be no path at all. */
  protected tryToFind(name: string): Found | undefined {
    try {
      return this.forecast?.find(this.locate(name), true)
    } catch {
      return undefined
    }
  }

  /** Undefined if the forecast does not affect this path. */
  private fromForecast(name: string, follow = true): Found | undefined {
    const found = this.findNotingDoubts(name, follow)
    return found?.isForecast ? found : undefined
  }

  private findNotingDoubts(name: string, follow = true): Found | undefined {
    const { forecast } = this
    if (!forecast || forecast.isEmpty || !name) return undefined
    const found = attempt('examine', name, () => forecast.find(this.locate(name), follow))
    if (found.doubt) this.doubts.notePath(found.file, found.doubt, found.stats !== undefined)
    return found
  }
}

export function attempt<T>(verb: string, name: string, action: () => T): T {
  try {
    return action()
  } catch (error) {
    throw fileError(verb, name, error)
  }
}

export const fileError = (verb: string, name: string, error: unknown): InputError =>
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
