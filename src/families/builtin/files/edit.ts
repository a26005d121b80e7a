import path from 'node:path'
import { decodeFile } from '../../../machine/files/encoding.js'
import { inTurn } from '../../../machine/files/locks.js'
import type { ModuleContext } from '../../../module/define.js'
import { ModuleFailure } from '../../../module/failure.js'
import { FILE_ATTRIBUTE_ARGUMENTS, FILE_WRITE_ARGUMENTS } from '../../../module/file-arguments.js'
import type { ArgumentSchema, Arguments } from '../../../module/schema.js'
import { InputError } from '../../../values/input-error.js'
import type { JsonObject } from '../../../values/json.js'
import {
  ValidationFailure,
  emptyDiff,
  makeDirectories,
  setAttributes,
  writeFile,
  type AttributeDiff,
} from './attributes.js'
import { applySplices, withPlainLineEnds, type Splice } from './text-edit.js'

/** The arguments of every module that edits a file's text. */
export const FILE_EDIT_ARGUMENTS = {
  path: { type: 'path', required: true, aliases: ['dest', 'destfile', 'name'], description: 'The file.' },
  encoding: { type: 'str', default: 'utf-8', description: "The file's character encoding." },
  ...FILE_WRITE_ARGUMENTS,
  ...FILE_ATTRIBUTE_ARGUMENTS,
} as const satisfies ArgumentSchema

export const FILE_EDIT_NOTE =
  'Patterns see every line end as \\n. The file keeps its line ends, its byte order mark and any bytes that are not UTF-8.'

type EditArguments = Arguments<typeof FILE_EDIT_ARGUMENTS>

export interface Edit {
  splices: Splice[]
  /** What to say if the splices change the file. */
  msg: string
}

/** Decides an edit from the file's text, which has plain line ends, and is undefined if there is no file yet. */
type Planner = (text: string | undefined) => Edit | undefined

interface Edited {
  changed: boolean
  msg: string
  backupFile?: string
  /** Of the content, then of the attributes. */
  diff: [JsonObject, JsonObject]
}

/** Whether there is a file to edit. Anything else at the path is refused. */
export function fileExists(ctx: ModuleContext, name: string): boolean {
  if (!name) throw new InputError('path is empty. Check the variable that gives it.')
  const stats = ctx.files.stat(name)
  if (stats?.isDirectory()) throw new ModuleFailure(`Path ${name} is a directory !`, { rc: 256 })
  if (stats && !stats.isFile()) throw new InputError(`${name} is not a regular file, so it is not edited.`)
  return stats !== undefined
}

export const missingFile = (subject: string): ModuleFailure =>
  new ModuleFailure(`${subject} does not exist !`, { rc: 257 })

/** Hosts run at once and share this machine's files, so the edits of one file take turns and none is lost. */
export const editFile = (ctx: ModuleContext, args: EditArguments, plan: Planner): Promise<Edited> =>
  inTurn(`file ${ctx.files.realPath(args.path)}`, ctx, () => editNow(ctx, args, plan))

async function editNow(ctx: ModuleContext, args: EditArguments, plan: Planner): Promise<Edited> {
  ctx.signal.throwIfAborted()
  const { files } = ctx
  const name = files.linkTarget(args.path) ? files.realPath(args.path) : args.path
  const exists = fileExists(ctx, name)
  const old = await decodeFile(exists ? files.read(name) : Buffer.alloc(0), args.encoding, name)
  const before = withPlainLineEnds(old.text)
  const edit = plan(exists ? before : undefined)
  const text = applySplices(old.text, edit?.splices ?? [])
  const isWritten = edit !== undefined && (!exists || text !== old.text)

  const attributes = emptyDiff()
  const { backupFile, attributesChanged } = isWritten
    ? await save(ctx, name, old.encode(text), args, attributes)
    : { backupFile: undefined, attributesChanged: exists && (await setAttributes(ctx, name, args, attributes)) }
  const said = [isWritten && edit.msg, attributesChanged && 'ownership, perms or SE linux context changed']
  const headers = (part: string): JsonObject => ({
    before_header: `${args.path} (${part})`,
    after_header: `${args.path} (${part})`,
  })
  return {
    changed: isWritten || attributesChanged,
    msg: said.filter(Boolean).join(' and '),
    backupFile,
    diff: [
      { ...shownTexts(old.text, text), ...headers('content') },
      { ...(attributesChanged ? attributes : {}), ...headers('file attributes') },
    ],
  }
}

/** Line ends are shown only if they are all that changed. */
function shownTexts(before: string, after: string): JsonObject {
  const onlyEnds = before !== after && withPlainLineEnds(before) === withPlainLineEnds(after)
  const show = (text: string): string => (onlyEnds ? text : withPlainLineEnds(text)).toWellFormed()
  return { before: show(before), after: show(after) }
}

async function save(
  ctx: ModuleContext,
  name: string,
  content: Buffer,
  args: EditArguments,
  diff: AttributeDiff,
): ReturnType<typeof writeFile> {
  await makeDirectories(ctx, path.dirname(name), {})
  try {
    return await writeFile(ctx, name, content, args, diff)
  } catch (error) {
    if (!(error instanceof ValidationFailure)) throw error
    throw new InputError(`failed to validate: rc:${error.answer.rc} error:${error.answer.stderr}`)
  }
}
