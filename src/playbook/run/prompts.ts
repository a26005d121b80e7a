import { asDict } from '../../templating/convert.js'
import type { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { parseBoolean, toText } from '../../values/text.js'
import type { Dict, Value } from '../../values/value.js'
import { runError } from '../errors.js'
import type { StartedTask } from '../events.js'
import { listed, varsOf, type Play } from '../model.js'
import { Slots } from './slots.js'
import type { Run } from './state.js'

/** Hosts that go at their own pace share one terminal. */
const terminal = new Slots(1)

/** Asks whether to run a task, for `--step`. */
export const confirmStep = (run: Run, { name, isHandler, location }: StartedTask, host?: string): Promise<boolean> =>
  terminal.hold(async () => {
    if (!run.isStepping) return true
    const { ask, signal } = run.options
    const what = `${isHandler ? 'HANDLER' : 'TASK'}: ${name}${host === undefined ? '' : ` on ${host}`}`
    const prompt = `Perform task: ${run.modules.secrets.mask(what)} (N)o/(y)es/(c)ontinue: `
    const answer = await ask(prompt, { hidden: false, fromPipe: true, signal })
    if (answer === undefined)
      throw runError(
        '--step got no answer about this task. Run it at a terminal, or pipe in a line for each task.',
        location,
      )
    run.isStepping = !/^c(ontinue)?$/i.test(answer.trim())
    return !run.isStepping || /^y(es)?$/i.test(answer.trim())
  })

/** Asks for each of `vars_prompt` that `-e` has not given, and adds the answers to the play's variables. */
export async function askForVariables(run: Run, play: Play, templar: Templar): Promise<void> {
  const variables: Dict = new Map(varsOf(play))
  for (const entry of listed(play.keywords.get('vars_prompt'))) {
    const question = asDict(await templar.resolve(entry))
    const name = toText(question.get('name') ?? '')
    if (!name) throw new InputError("Each entry of 'vars_prompt' needs a name.", play.location)
    if (run.extraVars.has(name)) continue
    const answer = await answerTo(question, name, run)
    const scheme = question.get('encrypt')
    const hashing = [answer, toText(scheme ?? '').replace(/_crypt$/, ''), ...listed(question.get('salt'))]
    variables.set(name, scheme ? await templar.apply('filter', 'password_hash', hashing) : answer)
    play.keywords = new Map(play.keywords).set('vars', variables)
  }
}

async function answerTo(question: Dict, name: string, run: Run): Promise<Value> {
  const fallback = question.get('default') ?? null
  const hidden = parseBoolean(question.get('private') ?? true) !== false
  const prompt = `${toText(question.get('prompt') ?? name)}${fallback === null ? '' : ` [${toText(fallback)}]`}: `
  const how = { hidden, signal: run.options.signal }
  for (;;) {
    const answer = await run.options.ask(prompt, how)
    if (answer === undefined && fallback === null)
      throw new InputError(`There is no terminal to ask for '${name}' on. Give it with -e ${name}=VALUE.`)
    if (
      answer !== undefined &&
      parseBoolean(question.get('confirm') ?? false) &&
      answer !== (await run.options.ask(`confirm ${prompt}`, how))
    ) {
      run.emit({ event: 'warning', message: 'The two answers differ.' })
      continue
    }
    if (answer && hidden) run.modules.secrets.add(answer)
    return answer || (fallback ?? '')
  }
}
