import fs from 'node:fs'
import path from 'node:path'
import {
  makeDirectories,
  setAttributes,
  writeFile,
  type AttributeDiff,
} from '../../../src/families/builtin/files/attributes.js'
import { describePath, stateOf } from '../../../src/families/builtin/files/facts.js'
import { parseFileTime, setTimes, type Times } from '../../../src/families/builtin/files/times.js'
import { isSameFile, joinPath, walkTree } from '../../../src/machine/files/tree.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../../src/module/define.js'
import { ModuleFailure } from '../../../src/module/failure.js'
import { FILE_ATTRIBUTE_ARGUMENTS } from '../../../src/module/file-arguments.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { InputError, messageOf } from '../../../src/values/input-error.js'

const TIME = { type: 'str', description: "A time, 'now' (the default for touch) or 'preserve'." } as const
const TIME_FORMAT = { type: 'str', default: '%Y%m%d%H%M.%S', description: 'How that time is written.' } as const

const ARGUMENTS = {
  path: { type: 'path', required: true, aliases: ['dest', 'name'], description: 'The file, folder or link.' },
  state: {
    type: 'str',
    choices: ['absent', 'directory', 'file', 'hard', 'link', 'touch'],
    description: "What it should be; by default, what it is. 'file' creates nothing.",
  },
  src: { type: 'path', description: "What a link leads to. A symbolic link's is relative to the link." },
  recurse: { type: 'bool', default: false, description: 'Give the attributes to all that a folder holds.' },
  force: { type: 'bool', default: false, description: 'Link even if src is missing, or a file is in the way.' },
  follow: { type: 'bool', default: true, description: 'Give the attributes to what a link leads to.' },
  modification_time: TIME,
  modification_time_format: TIME_FORMAT,
  access_time: TIME,
  access_time_format: TIME_FORMAT,
  ...FILE_ATTRIBUTE_ARGUMENTS,
} as const satisfies ArgumentSchema

type Request = Arguments<typeof ARGUMENTS> & { times: Times }

const STATES = {
  absent: remove,
  directory: ensureDirectory,
  file: ensureFile,
  hard: ensureHardLink,
  link: ensureLink,
  touch,
}

export default defineModule({
  name: 'file',
  summary: 'Make or remove folders and links, and set the attributes of files',
  arguments: ARGUMENTS,
  supportsCheckMode: true,
  returns: {
    path: 'The path. Its state, mode, owner, group and size come with it.',
    dest: 'The same, for touch, link and hard.',
  },
  examples: `
- file:
    path: build/manifests
    state: directory
    mode: u=rwx,g=rx,o=`,

  async run(args, ctx) {
    if (args.state === 'absent' && isOutOfReach(ctx, args.path))
      return { changed: false, path: args.path, state: 'absent' }
    const current = stateOf(ctx.files, args.path)
    const state = args.state ?? (current !== 'absent' ? current : args.recurse ? 'directory' : 'file')
    if (args.recurse && state !== 'directory') throw new InputError("recurse option requires state to be 'directory'")
    if (args.src && state !== 'link' && state !== 'hard')
      throw new InputError("src option requires state to be 'link' or 'hard'")
    if (!args.path && state !== 'absent') throw new InputError('path is empty. Check the variable that gives it.')

    const byDefault = state === 'touch' ? 'now' : 'preserve'
    const times = {
      atime: parseFileTime(args.access_time ?? byDefault, args.access_time_format),
      mtime: parseFileTime(args.modification_time ?? byDefault, args.modification_time_format),
    }
    const isIntoFolder = state === 'hard' && ctx.files.stat(args.path)?.isDirectory()
    const name = isIntoFolder && args.src ? joinPath(args.path, path.basename(args.src)) : args.path
    const result: ModuleResult = await STATES[state](ctx, { ...args, path: name, times })
    return { ...result, ...(await describePath(ctx, typeof result.path === 'string' ? result.path : name)) }
  },
})

/** Ansible takes what it may not look at for absent. */
function isOutOfReach(ctx: ModuleContext, name: string): boolean {
  try {
    ctx.files.stat(name, { follow: false })
    return false
  } catch (error) {
    ctx.warn(`${messageOf(error)} It is taken to be absent.`)
    return true
  }
}

function startDiff(ctx: ModuleContext, name: string, state: string): AttributeDiff {
  const current = stateOf(ctx.files, name)
  return current === state
    ? { before: { path: name }, after: { path: name } }
    : { before: { path: name, state: current }, after: { path: name, state } }
}

const followed = ({ files }: ModuleContext, name: string, follow: boolean): string =>
  follow && files.linkTarget(name) ? files.realPath(name) : name

async function adjust(ctx: ModuleContext, name: string, request: Request, diff?: AttributeDiff): Promise<boolean> {
  const changed = await setAttributes(ctx, name, request, diff)
  return setTimes(ctx.files, name, request.times, diff) || changed
}

function remove(ctx: ModuleContext, { path: name }: Request): ModuleResult {
  const current = stateOf(ctx.files, name)
  if (current === 'absent') return { changed: false, path: name, state: 'absent' }
  const diff = startDiff(ctx, name, 'absent')
  if (current === 'directory' && ctx.diffMode) {
    const entries = walkTree(ctx.files, name, false)
    const paths = (folders: boolean): string[] =>
      entries.filter(({ stats }) => stats.isDirectory() === folders).map(({ relative }) => joinPath(name, relative))
    diff.before.path_content = { directories: paths(true), files: paths(false) }
  }
  ctx.files.remove(name)
  return { changed: true, path: name, state: 'absent', diff }
}

async function ensureFile(ctx: ModuleContext, request: Request): Promise<ModuleResult> {
  const name = followed(ctx, request.path, request.follow)
  const state = stateOf(ctx.files, name)
  if (state !== 'file' && state !== 'hard')
    throw new ModuleFailure(`file (${name}) is ${state}, cannot continue`, { path: name, state })
  const diff = startDiff(ctx, name, 'file')
  return { changed: await adjust(ctx, name, request, diff), path: name, diff }
}

async function touch(ctx: ModuleContext, request: Request): Promise<ModuleResult> {
  const diff = startDiff(ctx, request.path, 'touch')
  const name = followed(ctx, request.path, request.follow)
  const isNew = stateOf(ctx.files, name) === 'absent'
  if (isNew) await writeFile(ctx, name, Buffer.alloc(0), request, diff)
  const adjusted = await adjust(ctx, name, request, diff)
  // Two touches may fall within one tick of the clock.
  const isNow = [request.modification_time, request.access_time].some(time => (time ?? 'now') === 'now')
  return { changed: isNew || adjusted || isNow, dest: request.path, diff }
}

async function ensureDirectory(ctx: ModuleContext, request: Request): Promise<ModuleResult> {
  const name = followed(ctx, request.path, request.follow)
  const state = stateOf(ctx.files, name)
  if (state !== 'absent' && state !== 'directory')
    throw new ModuleFailure(`${name} already exists as a ${state}`, { path: name })
  const diff = startDiff(ctx, name, 'directory')
  let changed = await makeDirectories(ctx, name, request, diff)
  changed = (await adjust(ctx, name, request, diff)) || changed
  if (request.recurse) changed = (await adjustBelow(ctx, name, request, [])) || changed
  return { changed, path: name, diff }
}

/** Each folder is adjusted before it is listed, since its new mode may be what lets us in. */
async function adjustBelow(
  ctx: ModuleContext,
  folder: string,
  request: Request,
  ancestors: fs.Stats[],
): Promise<boolean> {
  const { files } = ctx
  const stats = files.stat(folder, { follow: request.follow || ancestors.length === 0 })
  if (!stats?.isDirectory() || ancestors.some(ancestor => isSameFile(ancestor, stats))) return false
  if (!files.allows(folder, fs.constants.R_OK | fs.constants.X_OK)) {
    if (!ctx.checkMode) ctx.warn(`Cannot enter ${folder}, so what it holds is left as it is.`)
    return false
  }
  let changed = false
  for (const name of files.list(folder)) {
    const entry = joinPath(folder, name)
    for (const each of new Set([entry, followed(ctx, entry, request.follow)]))
      if (stateOf(files, each) !== 'absent') changed = (await adjust(ctx, each, request)) || changed
    changed = (await adjustBelow(ctx, entry, request, [...ancestors, stats])) || changed
  }
  return changed
}

async function ensureLink(ctx: ModuleContext, request: Request): Promise<ModuleResult> {
  const { files } = ctx
  const { path: name, force } = request
  const [state, current] = [stateOf(files, name), files.linkTarget(name)]
  const src = request.src ?? current
  if (!src) throw new InputError('src is required for creating new symlinks')
  const refuse = (reason: string): ModuleFailure => new ModuleFailure(reason, { path: name, src })
  const target = path.isAbsolute(src) ? src : joinPath(path.dirname(name), src)
  if (!force && request.src && !files.stat(target))
    throw refuse(`src file does not exist: ${target}. Set force to link to it all the same.`)
  if (!force && state !== 'absent' && state !== 'link')
    throw refuse(`refusing to convert from ${state} to symlink for ${name}`)
  if (state === 'directory' && files.list(name).length)
    throw refuse(`the directory ${name} is not empty, refusing to convert it`)

  const diff = startDiff(ctx, name, 'link')
  let changed = current !== src
  if (changed && current) [diff.before.src, diff.after.src] = [current, src]
  if (state === 'directory') files.remove(name)
  if (changed) files.link('symbolic', src, name)
  if (!request.follow) changed = (await adjust(ctx, name, request, diff)) || changed
  else if (files.stat(target)) changed = (await adjust(ctx, files.realPath(target), request, diff)) || changed
  else ctx.warn(`${name} leads nowhere, so no attributes were set. Set follow to false to give them to the link.`)
  return { changed, dest: name, src: request.src ?? null, diff }
}

async function ensureHardLink(ctx: ModuleContext, request: Request): Promise<ModuleResult> {
  const { files } = ctx
  const { path: name, src } = request
  const state = stateOf(files, name)
  if (!src && state !== 'hard') throw new InputError('src is required for creating new hardlinks')
  const origin = followed(ctx, src ?? name, request.follow)
  const [wanted, current] = [origin, name].map(each => files.stat(each, { follow: false }))
  if (!wanted) throw new ModuleFailure('src does not exist', { dest: name, src })
  const differs = !current || !isSameFile(current, wanted)
  if (differs && current && state !== 'link' && !request.force) {
    const obstacle = state === 'hard' ? 'different hard link' : state
    throw new ModuleFailure(`Cannot link, ${obstacle} exists at destination`, { dest: name, src })
  }
  const diff = startDiff(ctx, name, 'hard')
  if (differs) files.link('hard', origin, name)
  return { changed: (await adjust(ctx, name, request, diff)) || differs, dest: name, src: src ?? null, diff }
}
