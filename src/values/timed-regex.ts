import { Script } from 'node:vm'
import { errorCode } from './input-error.js'
import { LIMITS, LimitError } from './limits.js'

const CALL = new Script('match()')
const context = { match: (): RegExpExecArray | null => null }

/**
 * For a pattern such as `(a+)+$`, which can backtrack for years, while signals go unhandled. Every way of matching
 * goes through `exec`, and only a script's time-out can interrupt it.
 */
class TimedRegExp extends RegExp {
  override exec(text: string): RegExpExecArray | null {
    context.match = () => super.exec(text)
    try {
      return CALL.runInNewContext(context, { timeout: LIMITS.matchSeconds * 1000 }) as RegExpExecArray | null
    } catch (error) {
      if (errorCode(error) !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error
      throw new LimitError(
        `A regular expression ran for more than ${LIMITS.matchSeconds} s. Rewrite the group that repeats, so that it can match a text in one way only.`,
      )
    }
  }
}

/** Timing a match costs far more than a plain one, so only a pattern that repeats a group is timed. */
export const userRegExp = (source: string, flags: string): RegExp =>
  /\)[*+{]/.test(source) ? new TimedRegExp(source, flags) : new RegExp(source, flags)
