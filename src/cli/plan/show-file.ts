import { readPlan } from '../../plan/saved/file.js'
import { painter } from '../../report/paint.js'
import { planAsMarkdown } from '../../report/plan/markdown.js'
import { outlineOf } from '../../report/plan/outline.js'
import { planAsText } from '../../report/plan/text.js'
import { InputError } from '../../values/input-error.js'

export function showFile(file: string, format = 'text'): string {
  const plan = readPlan(file)
  try {
    const outline = outlineOf(plan)
    return format === 'markdown' ? planAsMarkdown(outline) : planAsText(outline, painter(process.stdout, process.env))
  } catch (error) {
    // Anyone can write a file of another shape whose checksum is right.
    if (!(error instanceof TypeError || error instanceof RangeError)) throw error
    throw new InputError(`The plan ${file} is damaged. Make a new one with --check --save-plan.`)
  }
}
