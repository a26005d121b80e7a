import groupBy from 'lodash/groupBy.js'
import pMap from 'p-map'
import type { Destination } from '../../kube/interceptor.js'
import { hasStatus } from '../../kube/object/errors.js'
import { describe, keyOf, type Target } from '../../kube/object/resource.js'
import { Allowance } from './allowance.js'
import { Digests, fingerprintOf, keyAt, targetFor } from './digests.js'
import type { Plan, PlannedCluster } from './format.js'
import { Matcher } from './patterns.js'

const READS_AT_ONCE = 16

/** The part of a plan that is for one cluster. */
export class ClusterLimit {
  private readonly matcher: Matcher
  private readonly named: Record<string, Allowance[]>
  /** Those whose names the plan does not have, each with the object that has used it up. */
  private readonly unnamed = new Map<Allowance, string | undefined>()

  /** There are several `parts` if the forecast reached the cluster by several addresses. */
  private constructor(
    readonly parts: PlannedCluster[],
    readonly digests: Digests,
  ) {
    this.matcher = new Matcher(digests)
    const all = parts.flatMap(part => part.objects).map(planned => new Allowance(planned, this.matcher))
    this.named = groupBy(
      all.filter(each => !each.planned.place),
      each => keyOf(targetFor(each.planned)),
    )
    for (const each of all) if (each.planned.place) this.unnamed.set(each, undefined)
  }

  /** Undefined if the plan was not made for this cluster. */
  static async find(plan: Plan, destination: Destination): Promise<ClusterLimit | undefined> {
    for (const { anchor, fingerprint } of plan.clusters) {
      const key = anchor && (await keyAt(destination, anchor))
      const digests = new Digests(plan.salt, key)
      if ((anchor && !key) || fingerprintOf(destination, digests) !== fingerprint) continue
      return new ClusterLimit(
        plan.clusters.filter(each => each.fingerprint === fingerprint),
        digests,
      )
    }
    return undefined
  }

  /** The planned objects that have changed in a way that bears on the plan. */
  async staleObjects({ server }: Destination): Promise<string[]> {
    const check = async (allowance: Allowance): Promise<string[]> => {
      const target = targetFor(allowance.planned)
      try {
        const reason = allowance.staleness(target, await server.get(target))
        return reason ? [`${describe(target)} ${reason}`] : []
      } catch (error) {
        // The run may be about to grant the right. Each write is checked anyway.
        if (hasStatus(error, 403)) return []
        throw error
      }
    }
    return (await pMap(Object.values(this.named).flat(), check, { concurrency: READS_AT_ONCE })).flat()
  }

  hasRelease(namespace: string, name: string): boolean {
    const digest = this.digests.of([namespace, name])
    return this.parts.some(({ releases }) =>
      releases.some(each => each.digest === digest || (each.namespace === namespace && each.name === name)),
    )
  }

  /** Asks `judge` about each entry that may be this object's. Gives the reason if none allows the write. */
  refusal(target: Target, judge: (allowance: Allowance) => string | undefined): string | undefined {
    const [key, { plural, group }] = [keyOf(target), target.resource]
    const unnamed = [...this.unnamed].filter(([{ planned }, user]) => {
      const { resource } = targetFor(planned)
      const isOfKind = resource.plural === plural && resource.group === group
      return (
        isOfKind && (user ?? key) === key && this.matcher.matches(planned.place, [target.namespace ?? '', target.name])
      )
    })
    const reasons: string[] = []
    for (const allowance of [...(this.named[key] ?? []), ...unnamed.map(([each]) => each)]) {
      const reason = judge(allowance)
      if (reason === undefined && this.unnamed.has(allowance)) this.unnamed.set(allowance, key)
      if (reason === undefined) return undefined
      reasons.push(reason)
    }
    return reasons[0] ?? 'it is not in the plan'
  }

  /** The server has named an object otherwise than in its dry run, or has not created it. */
  rename(from: Target, to: Target | undefined): void {
    for (const [allowance, user] of this.unnamed) if (user === keyOf(from)) this.unnamed.set(allowance, to && keyOf(to))
  }
}
