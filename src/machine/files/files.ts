import fs from 'node:fs'
import path from 'node:path'
import pickBy from 'lodash/pickBy.js'
import { errorCode } from '../../values/input-error.js'
import { LIMITS } from '../../values/limits.js'
import { markTemporary } from '../cleanup-on-kill.js'
import type { Doubt } from '../doubts.js'
import type { Attributes, Found } from './forecast.js'
import { PERMISSION_BITS } from './mode.js'
import { FileReader, attempt, isAccessible, fileError } from './reader.js'
import { beside, keepOwner, newFileMode, overwrite, stage, type Content, type Replacement } from './staging.js'
import { copyExtendedAttributes } from './xattrs.js'

/** A module's access to local files. In check mode nothing is stored: writes go to the forecast, if there is one. */
export class Files extends FileReader {
  /** The same files, with relative paths from another folder. */
  from(cwd: string): Files {
    return new Files({ ...this.settings, cwd }, this.checkMode, this.forecast, this.doubts)
  }

  /** Fails if the parent is missing or the name is taken. */
  makeDirectory(name: string, mode?: number): void {
    this.write('create', name, file => fs.mkdirSync(file, { mode }))
    this.put(name, fs.mkdirSync, { mode: (mode ?? 0o777) & ~process.umask() })
  }

  /** An empty file. Fails if the name is taken. */
  create(name: string, mode?: number): void {
    this.write('create', name, file => fs.writeFileSync(file, '', { flag: 'wx', mode }))
    this.addToForecast(name, Buffer.alloc(0), { mode })
  }

  /** Removes a folder with its content. Never follows a link, even one written with a trailing slash. */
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

  /** Replaces any file or link at `name` atomically. */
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
    // Ansible uses the pid, which is new for each task. Ours is the same for the whole run, so we count up from it.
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
    if (this.checkMode) return this.addToForecast(name, content, options)
    const file = this.locate(name)
    const old = this.stat(name)
    const staged = beside(file, options.unsafe && !isAccessible(path.dirname(file), fs.constants.W_OK))
    const removeStaged = markTemporary(staged)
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
      throw errorCode(error) ? fileError('write', name, error) : error
    } finally {
      removeStaged()
    }
  }

  /** Enters a file into the forecast, if there is one. Without `content`, it would exist but what it holds is unknown. */
  addToForecast(name: string, content: Content | undefined, { mode, uid, gid }: Replacement = {}): void {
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

  /** A skipped step would create this file. If it exists already, its content is assumed to stay. */
  expect(name: string): void {
    if (this.forecast && !this.forecast.find(this.locate(name), true).stats) this.addToForecast(name, undefined)
  }

  /** A skipped step may alter this file. If it is a folder, what it holds gets `inFolder`. */
  doubt(name: string, { inFolder }: { inFolder: Doubt | undefined }): void {
    const found = this.tryToFind(name)
    const doubt = found?.stats?.isDirectory() ? inFolder : 'unknown'
    if (found && doubt) this.forecast?.doubt(found.file, doubt)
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

  /** As in chown(2), an owner of -1 is left as it is. */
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
