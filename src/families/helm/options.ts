import isEmpty from 'lodash/isEmpty.js'
import which from 'which'
import { readFile } from '../../machine/files/text-file.js'
import type { ModuleContext } from '../../module/define.js'
import type { JsonObject } from '../../values/json.js'
import { digestOf } from '../chart/inputs.js'
import type { DeployArguments } from './arguments.js'
import { mergeValues } from './set-values.js'

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 }

/** The values that helm would store, given those of the last revision. */
export function withReused(given: JsonObject, last: JsonObject, args: DeployArguments): JsonObject {
  if (args.reset_values) return given
  return args.reuse_values || args.reset_then_reuse_values || isEmpty(given) ? mergeValues(last, given) : given
}

/** Identifies the post-renderer among a release's inputs: the digest of a script, or else a name. */
export function postRendererOf({ post_renderer: given }: DeployArguments, ctx: ModuleContext): string | undefined {
  const script = given?.includes('/') && which.sync(ctx.files.resolve(given), { nothrow: true })
  return script ? digestOf([['', readFile(script)]]) : given || undefined
}

/** Helm's own default is five minutes. */
export function timeoutOf({ timeout, wait_timeout }: DeployArguments): number {
  const parts = [...(timeout ?? wait_timeout ?? '5m').matchAll(/([\d.]+)(ms|s|m|h)/g)]
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0)
}
