import { percentFormat } from '../../templating/python/percent-format.js'
import { InputError } from '../../values/input-error.js'
import { checkSize } from '../../values/limits.js'
import { toText } from '../../values/text.js'
import { dictOf, type Dict } from '../../values/value.js'
import type { Lookup } from './define.js'
import { readOptions, splitTerm, type Options } from './options.js'

const OPTIONS = {
  start: { type: 'int', default: 1 },
  end: { type: 'int' },
  count: { type: 'int' },
  stride: { type: 'int', default: 1 },
  format: { type: 'str', default: '%d' },
} as const

const SHORTHAND = /^(?:(?<start>\d+)-)?(?<end>\d+)(?:\/(?<stride>\d+))?(?::(?<format>.+))?$/

export const sequence: Lookup = (terms, given, context, engine) =>
  (terms.length || !given.size ? terms : ['']).flatMap(term =>
    generate(readOptions('sequence', OPTIONS, optionsIn(toText(term), given), context, engine)),
  )

function optionsIn(term: string, given: Dict): Dict {
  const short = SHORTHAND.exec(term)?.groups
  if (short) return new Map([...given, ...dictOf(short)])
  const { subject, options } = splitTerm(term, OPTIONS, given)
  if (subject) throw new InputError(`Cannot read '${subject}'. Write start=1 end=5, or [start-]end[/stride][:format].`)
  return options
}

function generate({ start, end, count, stride, format }: Options<typeof OPTIONS>): string[] {
  if ((end === undefined) === (count === undefined)) throw new InputError('Give either count or end.')
  if (stride === 0 || count === 0) return []
  // As in Ansible, though with a negative stride this end lies past `count` items.
  const steps = ((end ?? start + (count ?? 0) * stride - 1) - start) / stride
  if (steps < 0)
    throw new InputError(
      stride > 0 ? 'to count backwards make stride negative.' : "to count forward don't make stride negative.",
    )
  const length = Math.floor(steps) + 1
  checkSize(length, 'items')
  checkSize(length * percentFormat(format, start).length, 'valueText')
  return Array.from({ length }, (_, n) => percentFormat(format, start + n * stride))
}
