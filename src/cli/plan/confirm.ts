import { applyPlan, forecastPlan, type RunUnder } from '../../plan/saved/run.js'
import { EXIT, FatalError, runError } from '../../playbook/errors.js'
import type { Listener } from '../../playbook/events.js'
import type { RunOptions } from '../../playbook/run/state.js'
import { readVaultSecrets } from '../../playbook/vault-passwords.js'
import { outlineOf } from '../../report/plan/outline.js'
import { planAsText } from '../../report/plan/text.js'
import { textOptionsFor } from '../../report/text-options.js'
import { textReport } from '../../report/text.js'
import { messageOf } from '../../values/input-error.js'
import type { Json } from '../../values/json.js'

/** Forecasts, shows the plan, asks, and applies it. Only the apply reaches `listener`, and so the reports. */
export async function confirmAndApply(
  given: RunOptions,
  listener: Listener,
  runWith: (listener: Listener) => RunUnder,
  flags: Record<string, Json>,
): Promise<number> {
  const { ask, signal } = given
  const out = (text: string): void => void process.stdout.write(text)
  const text = textOptionsFor({ ...given, check: true, diff: false }, { out, err: out }, process.stdout)
  try {
    // A script may ask too, and a pipe can be read only once.
    const warn = (message: string): void => listener({ event: 'warning', message })
    const options = { ...given, vaultSecrets: await readVaultSecrets(given.vaultIds, { ...given, warn }) }
    const [asking, recalling] = askingOnce(ask)
    const forecast = { ...options, diff: false, ask: asking }
    const { status, plan } = await forecastPlan(forecast, runWith(textReport(text)), flags)
    if (!plan) return status

    out(`\n${planAsText(outlineOf(plan), text.paint)}\n`)
    const answer = await ask('Apply this plan? (y)es/(N)o: ', { hidden: false, signal })
    if (!/^y(es)?$/i.test(answer?.trim() ?? '')) throw runError('The plan was not applied.')
    return await applyPlan(plan, { ...options, ask: recalling }, runWith(listener), flags)
  } catch (error) {
    throw signal.aborted ? new FatalError(messageOf(signal.reason), undefined, EXIT.interrupted) : error
  }
}

/** The second gives the answers that the first got to the same prompt, in order, and asks only when it has none. */
function askingOnce(ask: RunOptions['ask']): [RunOptions['ask'], RunOptions['ask']] {
  const answers = new Map<string, (string | undefined)[]>()
  return [
    async (prompt, how) => {
      const answer = await ask(prompt, how)
      answers.set(prompt, [...(answers.get(prompt) ?? []), answer])
      return answer
    },
    async (prompt, how) => answers.get(prompt)?.shift() ?? ask(prompt, how),
  ]
}
