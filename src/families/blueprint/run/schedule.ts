/** How many instances are worked on at a time. */
const CONCURRENCY = 10

/** Works on each id once all that it needs is done, and gives the failures. A failure holds back only what needs it. */
export async function schedule(
  needs: Map<string, string[]>,
  work: (id: string) => Promise<void>,
  signal: AbortSignal,
): Promise<Map<string, unknown>> {
  const done = new Set<string>()
  const failures = new Map<string, unknown>()
  const waiting = new Map(needs)
  const running = new Set<Promise<unknown>>()
  do {
    for (const [id, before] of waiting) {
      if (running.size >= CONCURRENCY || signal.aborted) break
      if (!before.every(each => done.has(each) || !needs.has(each))) continue
      waiting.delete(id)
      const job: Promise<unknown> = work(id)
        .then(
          () => done.add(id),
          (error: unknown) => failures.set(id, error),
        )
        .finally(() => running.delete(job))
      running.add(job)
    }
  } while (running.size && (await Promise.race(running)))
  return failures
}

/** The same ids, each now waiting for those that needed it, and coming after them. */
export function reversed(needs: Map<string, string[]>): Map<string, string[]> {
  const dependants = new Map(Array.from(needs.keys(), (id): [string, string[]] => [id, []]))
  for (const [id, before] of needs) for (const each of before) dependants.get(each)?.push(id)
  const order = new Map<string, string[]>()
  const seen = new Set<string>()
  const visit = (id: string): void => {
    if (seen.has(id)) return
    seen.add(id)
    const waitsFor = dependants.get(id) ?? []
    waitsFor.forEach(visit)
    // Records of different runs can form a cycle, where a relationship was turned round in between.
    order.set(
      id,
      waitsFor.filter(each => order.has(each)),
    )
  }
  ;[...needs.keys()].toReversed().forEach(visit)
  return order
}
