import fs from 'node:fs'
import path from 'node:path'
import { markTemporary } from '../../machine/cleanup-on-kill.js'
import { beside, stage } from '../../machine/files/staging.js'
import { readFile } from '../../machine/files/text-file.js'
import { readStandardInput } from '../../machine/prompt.js'
import { isVault, openVault, type OpenedVault, type VaultSecret } from '../../playbook/vault.js'
import { InputError, errorCode, reasonOf } from '../../values/input-error.js'

/** In place of a file's name: standard input or output. */
export const STANDARD = '-'
export const PRIVATE = 0o600

export const nameOf = (file: string): string => (file === STANDARD ? 'standard input' : file)

export const readInput = async (file: string, signal: AbortSignal): Promise<Buffer> =>
  file === STANDARD ? readStandardInput(signal) : readFile(file)

export const holdsVault = (content: Buffer): boolean => isVault(content.toString('utf8', 0, 64))

export function openFile(file: string, content: Buffer, secrets: VaultSecret[]): OpenedVault {
  try {
    if (!holdsVault(content)) throw new InputError('It is not a vault.')
    return openVault(content.toString(), secrets)
  } catch (error) {
    throw error instanceof InputError ? new InputError(`Cannot open ${nameOf(file)}. ${error.message}`) : error
  }
}

export interface Output {
  file: string
  content: Buffer
  /** By default, that of the file that it replaces. */
  mode?: number
}

/** Every file is whole on the disk before any takes the place of an old one. A link stays, and its target is written. */
export async function writeOutputs(outputs: Output[], signal?: AbortSignal): Promise<void> {
  const removals: (() => void)[] = []
  const commits: [string, () => void][] = []
  try {
    for (const output of outputs)
      commits.push([output.file, await explained(output.file, () => prepare(output, removals))])
    signal?.throwIfAborted()
    for (const [file, commit] of commits) await explained(file, commit)
  } finally {
    for (const remove of removals) remove()
  }
}

/** Gives the step that completes the write. */
async function prepare({ file, content, mode }: Output, removals: (() => void)[]): Promise<() => void> {
  if (file === STANDARD || file === '/dev/stdout') return () => void process.stdout.write(content)
  const stats = fs.statSync(file, { throwIfNoEntry: false })
  if (stats && !stats.isFile()) return () => fs.writeFileSync(file, content)
  const target = targetOf(file)
  const staged = beside(target)
  removals.push(markTemporary(staged))
  await stage(staged, content, stats && { file: target, stats }, { mode: mode ?? (stats ? undefined : PRIVATE) })
  withOpen(staged, 'r', fs.fsyncSync)
  return () => fs.renameSync(staged, target)
}

/** Follows links, also to a file that is not there yet. */
function targetOf(file: string): string {
  const folder = fs.realpathSync.native(path.dirname(file))
  const isLink = fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()
  if (!isLink) return path.join(folder, path.basename(file))
  const target = fs.readlinkSync(file)
  return targetOf(path.isAbsolute(target) ? target : `${folder}/${target}`)
}

async function explained<T>(file: string, write: () => T | Promise<T>): Promise<T> {
  try {
    return await write()
  } catch (error) {
    throw new InputError(`Cannot write ${file}: ${reasonOf(error)}.`)
  }
}

function withOpen(file: string, flags: string, use: (descriptor: number) => void): void {
  const descriptor = fs.openSync(file, flags)
  try {
    use(descriptor)
  } finally {
    fs.closeSync(descriptor)
  }
}

/** Runs `unlink`, which removes or replaces `file`, and overwrites the old content unless another name still leads to it. */
export async function shredding(file: string, unlink: () => void | Promise<void>): Promise<void> {
  const old = await fs.promises.open(file, 'r+').catch(ignoreSystemError)
  try {
    await unlink()
    const stats = await old?.stat()
    if (old && stats?.isFile() && stats.nlink === 0)
      await old
        .writeFile(Buffer.alloc(stats.size))
        .then(() => old.sync())
        .catch(ignoreSystemError)
  } finally {
    await old?.close()
  }
}

/** Shredding is a precaution: a file that is read-only or gone must not fail the command. */
function ignoreSystemError(error: unknown): undefined {
  if (!errorCode(error)) throw error
}
