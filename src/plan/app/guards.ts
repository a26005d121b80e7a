import memoize from 'lodash/memoize.js'
import type { Cluster } from '../../kube/cluster.js'
import { describe, isCrd, isKind, nameOf, uidOf, type Target } from '../../kube/object/resource.js'
import type { Leftover } from '../../playbook/events.js'
import type { JsonObject } from '../../values/json.js'
import { firstHeldBy, type Held } from './contents.js'
import type { AppName } from './format.js'
import { keepMarkOn, ownersOf } from './marks.js'

/** They hold data, so `--prune` must name them. */
export const VOLUME_KINDS = ['PersistentVolumeClaim', 'PersistentVolume']

export type Verdict = Pick<Leftover, 'status' | 'reason'>

export const kept = (reason: string): Verdict => ({ status: 'kept', reason })
export const held = (reason: string): Verdict => ({ status: 'held', reason })

export const isNamespace = ({ resource }: Target): boolean =>
  isKind(resource, '', 'Namespace') || isKind(resource, 'project.openshift.io', 'Project')

export const isCustomGroup = (group: string): boolean => group.includes('.') && !group.endsWith('.k8s.io')

export interface GuardParts {
  app: AppName
  /** Those of `VOLUME_KINDS` that `--prune` names. */
  kinds: string[]
  /** By uid, the other app that has recorded it. */
  claims: Map<string, string>
  /** By the uid of an owner, an object of its that must stay. */
  dependents: Map<string, string>
}

/** The reasons not to delete an object, be it a leftover or a part of one. */
export class Guards {
  /** By uid, what is pruned or would be. */
  readonly going = new Map<string, Target>()
  private readonly claimsIn = memoize(async (namespace: string | undefined, cluster: Cluster) =>
    cluster.store.list(await cluster.require('v1', 'PersistentVolumeClaim'), { namespace }),
  )

  constructor(private readonly parts: GuardParts) {}

  /** Those that need no request. */
  ofObject({ target, object }: Held): Verdict | undefined {
    const { app, kinds, claims, dependents } = this.parts
    const [uid = '', mark, { kind, group }] = [uidOf(object), keepMarkOn(object), target.resource]
    if (mark) return kept(`it is marked with ${mark}`)
    if (claims.has(uid)) return kept(`the app ${claims.get(uid)} has recorded it`)
    if (isNamespace(target) && target.name === app.namespace) return kept("it holds the app's record")
    if (dependents.has(uid)) return held(`it owns ${dependents.get(uid)}, which would go with it`)
    if (!group && VOLUME_KINDS.includes(kind) && !kinds.includes(kind))
      return held(`it may hold data: --prune=${kind} deletes it`)
    return undefined
  }

  /** `beside` would go at the same time. */
  async ofContents(cluster: Cluster, one: Held, beside: Held[] = []): Promise<Verdict | undefined> {
    const { target, object } = one
    if (isNamespace(target) || isCrd(target.resource)) {
      const going = new Map([
        ...this.going,
        ...beside.map((each): [string, Target] => [uidOf(each.object) ?? '', each.target]),
      ])
      const first = await firstHeldBy(cluster, one, going)
      return first === undefined ? undefined : held(`it holds ${first}`)
    }
    const mayOwnClaims = isCustomGroup(target.resource.group) || /^(StatefulSet|Pod)$/.test(target.resource.kind)
    if (!mayOwnClaims || this.parts.kinds.includes('PersistentVolumeClaim')) return undefined
    const isOwned = (claim: JsonObject): boolean => ownersOf(claim).some(owner => owner.uid === uidOf(object))
    const claim = (await this.claimsIn(target.namespace, cluster)).find(isOwned)
    return (
      claim &&
      held(`the claim ${nameOf(claim)} would go with ${describe(target)}: --prune=PersistentVolumeClaim deletes both`)
    )
  }
}
