import type { PlayRun } from '../run/state.js'

/** Builds once until the inventory changes. Built for each host that reads it, a list of all hosts costs their square. */
export function perRevision<T>(build: (playRun: PlayRun) => T): (playRun: PlayRun) => T {
  const built = new WeakMap<PlayRun, { inventory: object; revision: number; value: T }>()
  return playRun => {
    const { inventory } = playRun.run
    const known = built.get(playRun)
    if (known?.inventory === inventory && known.revision === inventory.revision) return known.value
    const value = build(playRun)
    built.set(playRun, { inventory, revision: inventory.revision, value })
    return value
  }
}
