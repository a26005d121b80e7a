import type { Interceptor } from './interceptor.js'

/** Both as one. A write meets `outer` first, so `inner` never sees one that `outer` refuses. */
export function combineInterceptors(outer?: Interceptor, inner?: Interceptor): Interceptor | undefined {
  if (!outer || !inner) return outer ?? inner
  return {
    write: (attempt, send) => outer.write(attempt, write => inner.write({ ...attempt, write }, send)),
    read(...seen) {
      outer.read?.(...seen)
      inner.read?.(...seen)
    },
    declare(...declared) {
      outer.declare?.(...declared)
      inner.declare?.(...declared)
    },
    async beforeRecreating(attempt) {
      await outer.beforeRecreating?.(attempt)
      await inner.beforeRecreating?.(attempt)
    },
    coversProgram: env => Boolean(outer.coversProgram?.(env) || inner.coversProgram?.(env)),
    expectsNoChange: Boolean(outer.expectsNoChange || inner.expectsNoChange),
  }
}
