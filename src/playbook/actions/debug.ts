import { evaluateAuthored } from '../../templating/condition.js'
import { withMembers } from '../../templating/lazy.js'
import { finalize } from '../../templating/output.js'
import { bounded } from '../../values/size.js'
import { toText } from '../../values/text.js'
import { OMIT, Template, Undefined, UndefinedError, dictOf, type Value } from '../../values/value.js'
import type { TaskCall } from '../run/task/task-call.js'
import { defineAction } from './define.js'

export const debug = defineAction({
  name: 'debug',
  summary: 'Print a message or a variable',
  arguments: {
    msg: { type: 'value', default: 'Hello world!', description: 'What to print.' },
    var: { type: 'value', description: 'A variable or an expression to print, with no {{ }} around it.' },
    verbosity: { type: 'int', default: 0, description: 'Print only with at least this many -v.' },
  },
  exclusive: [['msg', 'var']],
  unrendered: ['var'],
  examples: '- debug: {var: pods.resources | length}',

  async run(args, call) {
    if (args.verbosity > call.run.options.verbosity)
      return dictOf({ skipped: true, skipped_reason: 'Verbosity threshold not met.' })
    call.isOutput = true
    const given = await call.templar.resolve(args.var ?? null)
    if (given === null || given === '' || given === OMIT) return dictOf({ msg: args.msg })
    const expression = toText(given)
    const shown = await show(args.var ?? null, expression, call)
    if (shown !== OMIT) return new Map([[expression, shown]])
    const warnings = [`'${expression}' is omit, and could not be omitted here. A placeholder stands for it.`]
    return dictOf({ warnings }).set(expression, toText(shown))
  },
})

async function show(written: Value, expression: string, { templar, task }: TaskCall): Promise<Value> {
  try {
    // `var: hostvars[h].{{ name }}` is common; it is safe while what was filled in can only name a variable.
    const isPath = written instanceof Template && /^[\w.[\]'"/ -]*$/.test(expression)
    const value = isPath
      ? templar.evaluate(new Template(expression, task.location))
      : evaluateAuthored(templar, expression, task.location)
    const found = await value
    return finalize(templar.host.legacy ? found : withPlaceholders(found), true)
  } catch (error) {
    if (!(error instanceof UndefinedError)) throw error
    return templar.host.legacy ? 'VARIABLE IS NOT DEFINED!' : `<< error 1 - ${error.message} >>`
  }
}

/** Shows the rest of a value, with a numbered note in place of each undefined member. */
function withPlaceholders(whole: Value): Value {
  let count = 0
  const fill = (value: Value): Value =>
    value instanceof Undefined && !value.error ? `<< error ${++count} - ${value.message} >>` : withMembers(value, fill)
  return fill(bounded(whole))
}
