import { findAction } from '../playbook/actions/index.js'
import { EXIT, FatalError } from '../playbook/errors.js'
import type { Listener } from '../playbook/events.js'
import { completeOptions } from '../playbook/options.js'
import { runPlaybooks } from '../playbook/run/playbook.js'
import type { RunOptions } from '../playbook/run/state.js'
import { plainEvent } from '../report/json-lines.js'
import { textOptionsFor } from '../report/text-options.js'
import { textReport } from '../report/text.js'
import { InputError, messageOf } from '../values/input-error.js'
import { fromJson } from '../values/json.js'
import { isDict } from '../values/value.js'
import { PLAY_OPTIONS, refuseUnknown } from './option-names.js'
import { withSession, type Session } from './session.js'
import type { PlayEvent, PlayOptions, PlayOutcome } from './types.js'

export async function play(playbooks: string[], options: PlayOptions): Promise<PlayOutcome> {
  refuseUnknown(options, PLAY_OPTIONS)
  const taken = options.modules?.find(module => findAction(module.name ?? ''))
  if (taken) throw new TypeError(`'${taken.name}' is one of the executor's own actions. Give your module another name.`)

  return withSession(options, async session => {
    let recap: PlayOutcome['recap'] = {}
    const thrown: unknown[] = []
    const outcome = await statusOf(() => {
      const whole = optionsFrom(playbooks, options, session)
      const listeners = listenersFor(options, whole)
      return runPlaybooks(whole, session.modules, event => {
        if (event.event === 'recap') recap = Object.fromEntries(event.hosts)
        try {
          if (!thrown.length) for (const listen of listeners) listen(event)
        } catch (error) {
          // If it propagated, it would count as a task's failure, which a playbook may ignore.
          thrown.push(error)
          session.stop.abort(error)
        }
      })
    }, session.stop.signal)
    if (thrown.length) throw thrown[0]
    for (const error of outcome.errors) options.output?.write(`[ERROR]: ${error}\n`)
    return { ...outcome, recap }
  })
}

async function statusOf(run: () => Promise<number>, signal: AbortSignal): Promise<Omit<PlayOutcome, 'recap'>> {
  try {
    signal.throwIfAborted()
    return { status: await run(), errors: [] }
  } catch (error) {
    if (signal.aborted) return { status: EXIT.interrupted, errors: [] }
    if (error instanceof FatalError) return { status: error.status, errors: [error, ...error.others].map(messageOf) }
    if (error instanceof InputError) return { status: EXIT.error, errors: [messageOf(error)] }
    throw error
  }
}

function optionsFrom(playbooks: string[], options: PlayOptions, { env, stop }: Session): RunOptions {
  const { check, diff, limit, shard, forks } = options
  const extraVars = fromJson(options.extraVars ?? {})
  if (!isDict(extraVars)) throw new TypeError("'extraVars' must be an object.")
  const list = (given: readonly string[] | undefined): string[] | undefined => given && [given].flat()
  return completeOptions({
    playbooks,
    check,
    diff,
    limit,
    shard,
    forks,
    env,
    signal: stop.signal,
    inventory: list(options.inventory),
    tags: list(options.tags),
    skipTags: list(options.skipTags),
    vaultIds: list(options.vaultIds),
    legacy: options.legacyTemplating,
    extraVars: [extraVars],
  })
}

function listenersFor({ onEvent, output }: PlayOptions, options: RunOptions): Listener[] {
  const listeners: Listener[] = []
  if (onEvent) listeners.push(event => onEvent(plainEvent(event) as PlayEvent))
  if (output) {
    const out = (text: string): void => void output.write(text)
    listeners.push(textReport(textOptionsFor(options, { out, err: out })))
  }
  return listeners
}
