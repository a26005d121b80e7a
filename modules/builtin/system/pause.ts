import { countDown } from '../../../src/families/builtin/sleep.js'
import { inTurn } from '../../../src/machine/files/locks.js'
import { ask } from '../../../src/machine/prompt.js'
import { defineModule, type ModuleContext } from '../../../src/module/define.js'
import { localNow } from '../../../src/values/datetime.js'
import { floatText } from '../../../src/values/text.js'

export default defineModule({
  name: 'pause',
  summary: 'Wait for a time, or for an answer',
  notes: ['With no terminal, a prompt gets a warning and an empty answer.', 'Ctrl-C ends the run.'],
  arguments: {
    seconds: { type: 'float', description: 'How long to wait: whole seconds, and at least one.' },
    minutes: { type: 'float', description: 'How long to wait, in whole minutes.' },
    prompt: { type: 'str', description: 'What to ask. With seconds or minutes, it is only shown.' },
    echo: { type: 'bool', default: true, description: 'Show the answer as it is typed.' },
  },
  exclusive: [['minutes', 'seconds']],
  supportsCheckMode: true,
  returns: { user_input: 'The answer.', delta: 'The seconds that passed, from start to stop.' },
  examples: `
- pause:
    prompt: Which namespace?
  register: answer`,

  async run({ seconds, minutes, prompt, echo }, ctx) {
    const start = localNow()
    const duration = minutes === undefined ? seconds : Math.trunc(minutes) * 60
    let answer = ''
    if (duration !== undefined) await countDown(ctx, Math.max(1, Math.trunc(duration)), prompt || 'Pausing')
    else if (process.stdin.isTTY)
      answer = await askInTurn(ctx, prompt || 'Press enter to continue, Ctrl+C to interrupt', echo)
    else ctx.warn('Not waiting for response to prompt as stdin is not interactive')
    if (!echo) ctx.markSecret(answer)

    const stop = localNow()
    const passed = (stop.micros - start.micros) / 1e6
    const [amount, unit] = seconds === undefined ? [passed / 60, 'minutes'] : [passed, 'seconds']
    const stdout = `Paused for ${floatText(Number(amount.toFixed(2)))} ${unit}`
    const times = { start: String(start), stop: String(stop), delta: Math.floor(passed) }
    return { rc: 0, stdout, stderr: '', echo, user_input: answer, ...times }
  },
})

/** Hosts run at the same time, and there is one terminal. */
async function askInTurn(ctx: ModuleContext, prompt: string, echo: boolean): Promise<string> {
  const heading = `${prompt}${echo ? '' : ' (output is hidden)'}:`
  return (await inTurn('terminal', ctx, () => ask('', { heading, hidden: !echo, signal: ctx.signal }))) ?? ''
}
