import fs from 'node:fs'
import path from 'node:path'
import { errorCode } from '../../values/input-error.js'
import { worstOf, type Doubt } from '../doubts.js'
import { makeSubfolder, makeTempFolder, type TempFolder } from './temp-folder.js'

export type Attributes = Partial<Pick<fs.Stats, 'mode' | 'uid' | 'gid' | 'nlink' | 'atimeMs' | 'mtimeMs'>>

/** What would be at a path. */
interface Entry {
  /** A real file, empty folder or link that stands for it. There is none for what would be removed. */
  standIn?: string
  /** It would exist, but its stand-in does not have its content. */
  isBlank?: boolean
  time: number
  /** The state of the disk that it replaces. */
  replaces: string
}

/** Where a path leads. */
export interface Found {
  /** With every link on the way followed. */
  file: string
  /** Undefined if nothing would be there. */
  stats?: fs.Stats
  /** Where on the disk it can be read. */
  stored?: string
  isBlank?: boolean
  /** The forecast affects the answer. */
  isForecast: boolean
  /** When the forecast last replaced it, or a folder that it is in; 0 for what is on the disk. */
  time: number
  doubt?: Doubt
}

export const ABSENT = ['ENOENT', 'ENOTDIR', 'ELOOP']
const MOST_LINKS = 40

/** This machine's files as the checked tasks of a run would have left them: a layer over the disk, which it never alters. */
export class FileForecast {
  /** A task that could not be forecast may have written to a cluster. */
  isClusterInDoubt = false
  private readonly entries = new Map<string, Entry>()
  /** By inode, so that hard links share them. */
  private readonly attributes = new Map<string, { values: Attributes; replaces: string }>()
  /** Each covers a path and all under it, except what is written later. */
  private readonly doubts = new Map<string, { doubt: Doubt; time: number }[]>()
  private clock = 0
  private scratch: TempFolder | undefined

  get isEmpty(): boolean {
    return this.clock === 0
  }

  /** Walks an absolute path as the system would. */
  find(name: string, follow: boolean): Found {
    const trail: Found[] = []
    const root: Found = { file: '/', stats: fs.lstatSync('/'), stored: '/', isForecast: false, time: 0 }
    const parts = name.split('/')
    let [links, isForecast] = [0, false]
    let doubt: Doubt | undefined
    for (let part; (part = parts.shift()) !== undefined;) {
      const parent = trail.at(-1) ?? root
      if (!parent.stats?.isDirectory() || links > MOST_LINKS) {
        const file = path.resolve(parent.file, `./${[part, ...parts].join('/')}`)
        return { file, isForecast, time: parent.time, doubt: worstOf([doubt, this.doubtAt(file, parent.time)]) }
      }
      if (part === '..') trail.pop()
      if (/^\.{0,2}$/.test(part)) continue
      const child = this.child(parent, part)
      isForecast ||= child.isForecast
      if (child.stored && child.stats?.isSymbolicLink() && (follow || parts.length)) {
        const target = fs.readlinkSync(child.stored)
        if (path.isAbsolute(target)) trail.length = 0
        parts.unshift(...target.split('/'))
        doubt = worstOf([doubt, this.doubtAt(child.file, child.time)])
        links++
      } else trail.push(child)
    }
    const last = trail.at(-1) ?? root
    return { ...last, isForecast, doubt: worstOf([doubt, this.doubtAt(last.file, last.time)]) }
  }

  /** The names in a folder that `find` gave. */
  list(folder: Found): string[] {
    const added = [...this.entries.keys()].filter(file => path.dirname(file) === folder.file)
    const names = new Set([...(folder.time ? [] : fs.readdirSync(folder.file)), ...added.map(f => path.basename(f))])
    return [...names].filter(name => !added.includes(path.join(folder.file, name)) || this.child(folder, name).stats)
  }

  /** The doubts about what is directly in a folder. */
  doubtIn({ file: folder }: Found): Doubt | undefined {
    const inside = [...this.doubts.keys()].filter(file => path.dirname(file) === folder)
    // Only estimated: a word of a command line that names no existing file is probably not a path.
    return inside.some(file => this.find(file, false).doubt) ? 'estimated' : undefined
  }

  /** Whether anything would be written or removed at a real path, or under it. */
  touches(top: string): boolean {
    return [...this.entries.keys()].some(file => `${file}/`.startsWith(path.join(top, '/')))
  }

  /** Puts what `make` makes at a path, in place of all that is there. Missing parent folders are assumed to exist by then. */
  put(name: string, make: (standIn: string) => unknown, { isBlank = false } = {}): Found {
    const standIn = path.join(this.newFolder(), path.basename(name))
    make(standIn)
    return this.putAlias(name, standIn, isBlank)
  }

  /** As `put`, for a hard link to something that is stored already. */
  putAlias(name: string, standIn: string, isBlank = false): Found {
    const parent = this.find(path.dirname(name), true)
    if (!parent.stats?.isDirectory()) this.put(parent.file, fs.mkdirSync)
    const old = this.find(name, false)
    if (old.stats && !old.doubt && fs.lstatSync(standIn).isDirectory()) throw new Error(`${old.file} is in the way`)
    this.replace(old, { standIn, isBlank })
    return this.find(name, false)
  }

  remove(name: string): void {
    const old = this.find(name, false)
    if (old.stats || old.doubt) this.replace(old, {})
  }

  setAttributes({ stored }: Found, values: Attributes): void {
    const stats = stored && lstatIfAny(stored)
    if (!stats) return
    this.attributes.set(inodeOf(stats), {
      values: { ...this.attributesOf(stats), ...values },
      replaces: permissionsOf(stats),
    })
    this.clock++
  }

  /** From now on, what is at a real path or under it may differ in the real run. */
  doubt(file: string, doubt: Doubt): void {
    const others = (this.doubts.get(file) ?? []).filter(each => each.doubt !== doubt)
    this.doubts.set(file, [...others, { doubt, time: ++this.clock }])
  }

  /** A private folder that lasts as long as the run. */
  newFolder(): string {
    this.scratch ??= makeTempFolder()
    return makeSubfolder(this.scratch.folder)
  }

  close(): void {
    this.scratch?.remove()
  }

  private replace({ file, stats, ...old }: Found, entry: Pick<Entry, 'standIn' | 'isBlank'>): void {
    if (stats?.isDirectory()) {
      for (const each of this.entries.keys()) if (each.startsWith(`${file}/`)) this.entries.delete(each)
    } else if (stats && stats.nlink > 1) this.setAttributes({ file, ...old }, { nlink: stats.nlink - 1 })
    this.entries.set(file, { ...entry, time: ++this.clock, replaces: stateOf(file) })
  }

  private child(parent: Found, name: string): Found {
    const file = path.join(parent.file, name)
    const entry = this.entryAt(file)
    // A would-be folder hides whatever the disk has in its place.
    const stored = entry ? entry.standIn : parent.time ? undefined : file
    const stats = stored === undefined ? undefined : lstatIfAny(stored)
    const values = stats && this.attributesOf(stats)
    if (values) Object.assign(stats, values)
    const time = entry?.time ?? parent.time
    return { file, stats, stored, isBlank: entry?.isBlank, isForecast: Boolean(time || values), time }
  }

  /** A task that really ran may have written there since, and then the disk wins. */
  private entryAt(file: string): Entry | undefined {
    const entry = this.entries.get(file)
    if (!entry || entry.replaces === stateOf(file)) return entry
    this.entries.delete(file)
    // The folder's real content is visible again, though the forecast had removed it.
    if (entry.replaces && lstatIfAny(file)?.isDirectory()) this.doubt(file, 'estimated')
    return undefined
  }

  private attributesOf(stats: fs.Stats): Attributes | undefined {
    const known = this.attributes.get(inodeOf(stats))
    return known?.replaces === permissionsOf(stats) ? known.values : undefined
  }

  private doubtAt(file: string, since: number): Doubt | undefined {
    const own = (this.doubts.get(file) ?? []).filter(({ time }) => time > since).map(({ doubt }) => doubt)
    return worstOf([...own, file === '/' ? undefined : this.doubtAt(path.dirname(file), since)])
  }
}

function lstatIfAny(file: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(file, { throwIfNoEntry: false })
  } catch (error) {
    if (ABSENT.includes(errorCode(error) ?? '')) return undefined
    throw error
  }
}

const inodeOf = ({ dev, ino }: fs.Stats): string => `${dev} ${ino}`
const permissionsOf = ({ mode, uid, gid, birthtimeMs }: fs.Stats): string => `${mode} ${uid} ${gid} ${birthtimeMs}`

function stateOf(file: string): string {
  const stats = lstatIfAny(file)
  return stats ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : ''
}
