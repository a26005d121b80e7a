import type { CommandForm, Finished } from '../machine/processes/processes.js'
import { localNow } from '../values/datetime.js'
import { splitLines } from '../values/lines.js'
import type { ModuleResult } from './define.js'

export const resultOf = (finished: Finished): ModuleResult => ({
  changed: true,
  ...outputOf(finished),
  ...(finished.rc === 0 ? {} : { failed: true, msg: 'non-zero return code' }),
})

export const outputOf = (finished: Finished): ModuleResult => ({
  ...finished,
  stdout_lines: splitLines(finished.stdout),
  stderr_lines: splitLines(finished.stderr),
})

/** The result of `command` and `shell`, for a program that has just ended. */
export function commandResultOf(
  { rc, stdout, stderr }: Finished,
  { cmd, stripsEnds }: CommandForm,
  start: ReturnType<typeof localNow>,
): ModuleResult {
  const end = localNow()
  const tidy = stripsEnds ? stripNewlines : String
  const times = { start: String(start), end: String(end), delta: formatDuration(end.micros - start.micros) }
  return { cmd, msg: '', ...times, ...resultOf({ rc, stdout: tidy(stdout), stderr: tidy(stderr) }) }
}

const stripNewlines = (text: string): string => text.replace(/(?<![\r\n])[\r\n]+$/, '')

/** As Python prints a timedelta. */
function formatDuration(micros: number): string {
  const clock = new Date(micros / 1000).toISOString().slice(13, 19)
  return `${Math.floor(micros / 3.6e9)}${clock}.${String(micros % 1e6).padStart(6, '0')}`
}
