// The files of this machine that a task on a target reads or writes.
import fs from 'node:fs'
import path from 'node:path'
import { withScratchFolder } from '../../../machine/files/scratch.js'
import { InputError } from '../../../values/input-error.js'
import { parseBoolean, toText } from '../../../values/text.js'
import { dictOf, type Dict } from '../../../values/value.js'
import { seekOnPath } from '../../lookups/search-path.js'
import type { TaskCall } from '../task/task-call.js'

/** The file or folder here that an action sends. */
function sourceOf({ task, context }: TaskCall, args: Dict): string | undefined {
  const isScript = /(^|\.)script$/.test(task.action)
  const given = isScript ? toText(args.get('cmd') ?? args.get('_raw_params') ?? '').split(' ')[0] : args.get('src')
  const isThere = parseBoolean(args.get('remote_src') ?? /(^|\.)assemble$/.test(task.action))
  return typeof given === 'string' && given && !isThere ? seekOnPath(given, 'files', context) : undefined
}

/** Of an action's arguments, those that the forecast of this machine's files has to do with. */
export function localArguments(call: TaskCall, args: Dict): Dict {
  if (!call.context.files.forecast) return new Map()
  return call.task.action === 'fetch' ? dictOf({ dest: args.get('dest') }) : dictOf({ src: sourceOf(call, args) })
}

/** In a forecast, gives `send` the source as earlier tasks would have left it. */
export function withWouldBeSource(call: TaskCall, args: Dict, send: (args: Dict) => Promise<Dict>): Promise<Dict> {
  const { files } = call.context
  const source = files.forecast && sourceOf(call, args)
  const stats = source && files.differsFromDisk(source) && files.peek(source)
  if (!stats || !stats.isFile()) return send(args)
  return withScratchFolder(folder => {
    const file = path.join(folder, path.basename(source))
    fs.copyFileSync(files.stored(source), file)
    fs.chmodSync(file, stats.mode | 0o400)
    return send(new Map(args).set('src', file))
  })
}

/** `src` often comes from the target, as from `find`, and Ansible's action puts it after `dest` as it is. */
export function checkFetch({ host }: TaskCall, args: Dict): void {
  const src = toText(args.get('src') ?? '')
  const climbs = path.normalize(`${host.name}/${src}`).split('/')[0] === '..'
  if (climbs && !parseBoolean(args.get('flat') ?? false))
    throw new InputError(`${src} would be written outside dest. Give src in full, or set flat: true.`)
}
