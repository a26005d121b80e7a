import { boolKeyword } from '../keywords.js'
import type { TaskCall } from './task-call.js'

export const isTaskChecked = async ({ isChecked, run, task, templar }: TaskCall): Promise<boolean> =>
  isChecked ?? (await boolKeyword(task, 'check_mode', templar)) ?? run.options.check

export const isTaskDiffed = async ({ run, task, templar }: TaskCall): Promise<boolean> =>
  (await boolKeyword(task, 'diff', templar)) ?? run.options.diff
