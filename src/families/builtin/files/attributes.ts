import path from 'node:path'
import { findAccount, type AccountKind } from '../../../machine/accounts.js'
import { formatMode, resolveMode } from '../../../machine/files/mode.js'
import { newFileMode, type Content, type Ownership } from '../../../machine/files/staging.js'
import { splitWords } from '../../../machine/processes/command-line.js'
import type { ModuleContext } from '../../../module/define.js'
import { ModuleFailure } from '../../../module/failure.js'
import type { FILE_ATTRIBUTE_ARGUMENTS, FILE_WRITE_ARGUMENTS } from '../../../module/file-arguments.js'
import type { Arguments } from '../../../module/schema.js'
import { InputError, reasonOf } from '../../../values/input-error.js'
import type { JsonObject } from '../../../values/json.js'
import { parseBoolean } from '../../../values/text.js'
import { setFlags } from './flags.js'

export type FileAttributes = Partial<Arguments<typeof FILE_ATTRIBUTE_ARGUMENTS>>
export type WriteOptions = FileAttributes & Partial<Arguments<typeof FILE_WRITE_ARGUMENTS>>

/** The attributes that changed, as a result's `diff` shows them. */
export interface AttributeDiff extends JsonObject {
  before: JsonObject
  after: JsonObject
}

export class ValidationFailure extends ModuleFailure {
  constructor(readonly answer: { rc: number; stdout: string; stderr: string }) {
    super('failed to validate', { exit_status: answer.rc, stdout: answer.stdout, stderr: answer.stderr })
  }
}

export const emptyDiff = (): AttributeDiff => ({ before: {}, after: {} })

/** Gives a file, a folder or a link itself the attributes asked for. True if any differed; they are added to `diff`. */
export async function setAttributes(
  ctx: ModuleContext,
  name: string,
  wanted: FileAttributes,
  diff: AttributeDiff = emptyDiff(),
): Promise<boolean> {
  const stats = ctx.files.stat(name, { follow: false })
  // Only in check mode can it be missing: it is yet to be made.
  if (!stats) return true
  const asked = await resolveOwnership(ctx, wanted, stats.mode, stats.isDirectory())
  if (stats.isSymbolicLink()) asked.mode = undefined
  const differs = noteChanges(stats, asked, diff)
  if (differs && (asked.uid ?? asked.gid) !== undefined) ctx.files.setOwner(name, asked.uid ?? -1, asked.gid ?? -1)
  if (differs && asked.mode !== undefined) ctx.files.setMode(name, asked.mode)
  return (await applyFlags(ctx, name, wanted, diff)) || differs
}

/**
 * Replaces or creates a file atomically, with its attributes in place from the start. It is validated and backed up as
 * asked. It always writes: whether the content differs is for the caller to check.
 */
export async function writeFile(
  ctx: ModuleContext,
  name: string,
  content: Content,
  options: WriteOptions,
  diff: AttributeDiff = emptyDiff(),
): Promise<{ backupFile: string | undefined; attributesChanged: boolean; validation?: JsonObject }> {
  const { validate } = options
  if (validate && !validate.includes('%s')) throw new InputError(`validate must contain %s: ${validate}`)
  const old = ctx.files.stat(name)
  if (old && !old.isFile()) throw new InputError(`${name} is not a regular file, so it is not replaced.`)
  const before = old ?? { mode: newFileMode(), uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0 }
  const asked = await resolveOwnership(ctx, options, before.mode, false)
  let backupFile: string | undefined
  let validation: JsonObject | undefined
  const approve = async (staged: string): Promise<void> => {
    if (validate) validation = await runValidator(ctx, validate, staged)
    if (options.backup && old) backupFile = ctx.files.backUp(name)
  }
  const unsafe = options.unsafe_writes ?? parseBoolean(ctx.env.ANSIBLE_UNSAFE_WRITES ?? false)
  await ctx.files.replace(name, content, { ...asked, approve, unsafe })
  const differs = noteChanges(before, asked, diff)
  return { backupFile, validation, attributesChanged: (await applyFlags(ctx, name, options, diff)) || differs }
}

/** Makes a folder and its missing parents, and gives the attributes to those that it made. True if it made any. */
export async function makeDirectories(
  ctx: ModuleContext,
  name: string,
  wanted: FileAttributes,
  diff?: AttributeDiff,
): Promise<boolean> {
  if (ctx.files.stat(name)?.isDirectory()) return false
  if (ctx.files.stat(name, { follow: false })) throw new InputError(`${name} already exists, and is not a directory.`)
  // A wrong mode or owner is found before anything is made.
  await resolveOwnership(ctx, wanted, 0, true)
  await makeDirectories(ctx, path.dirname(name), wanted)
  // Another host's task may have made it meanwhile.
  if (!ctx.files.stat(name)) ctx.files.makeDirectory(name)
  await setAttributes(ctx, name, wanted, diff)
  return true
}

async function resolveOwnership(
  ctx: ModuleContext,
  wanted: FileAttributes,
  currentMode: number,
  isDirectory: boolean,
): Promise<Partial<Ownership>> {
  return {
    mode: wanted.mode === undefined ? undefined : resolveMode(wanted.mode, currentMode, isDirectory),
    uid: await idOf(ctx, 'user', wanted.owner),
    gid: await idOf(ctx, 'group', wanted.group),
  }
}

/** Stands for an account that an earlier task would have created, outside check mode. */
const FUTURE_ID = -1

async function idOf(ctx: ModuleContext, kind: AccountKind, name: string | undefined): Promise<number | undefined> {
  if (name === undefined) return undefined
  const id = /^\d+$/.test(name) ? Number(name) : (await findAccount(ctx, kind, name))?.id
  if (id !== undefined) return id
  const problem = `failed to look up ${kind} ${name}`
  if (!ctx.checkMode) throw new InputError(`${kind === 'user' ? 'chown' : 'chgrp'} failed: ${problem}`)
  ctx.warn(`${problem}. It must exist by this task in a real run.`)
  return FUTURE_ID
}

function noteChanges(current: Ownership, { uid, gid, mode }: Partial<Ownership>, diff: AttributeDiff): boolean {
  const pairs = [
    ['owner', current.uid, uid],
    ['group', current.gid, gid],
    ['mode', formatMode(current.mode), mode === undefined ? undefined : formatMode(mode)],
  ] as const
  const changes = pairs.filter(([, before, after]) => after !== undefined && after !== before)
  for (const [key, before, after] of changes) [diff.before[key], diff.after[key]] = [before, after]
  return changes.length > 0
}

async function applyFlags(
  ctx: ModuleContext,
  name: string,
  wanted: FileAttributes,
  diff: AttributeDiff,
): Promise<boolean> {
  const change = wanted.attributes ? await setFlags(ctx, name, wanted.attributes) : undefined
  if (change) [diff.before.attributes, diff.after.attributes] = change
  return change !== undefined
}

/** The path goes in after the command is split, so it stays one word whatever it holds. */
async function runValidator(ctx: ModuleContext, command: string, staged: string): Promise<JsonObject> {
  const words = splitWords(command).map(word => word.replace(/%[s%]/g, mark => (mark === '%s' ? staged : '%')))
  const [program = '', ...args] = words
  const { rc, stdout, stderr } = await ctx.processes.run(program, args).catch((error: unknown) => {
    throw new InputError(`Cannot run the validator ${program}: ${reasonOf(error)}.`)
  })
  if (rc !== 0) throw new ValidationFailure({ rc, stdout, stderr })
  return { rc, stdout, stderr }
}
