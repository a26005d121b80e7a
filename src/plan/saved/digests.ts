import { createHmac } from 'node:crypto'
import type { Destination } from '../../kube/interceptor.js'
import { unlessForbidden } from '../../kube/object/errors.js'
import { uidOf, type Target } from '../../kube/object/resource.js'
import { canonicalJson, textAt, type Json } from '../../values/json.js'
import type { PlannedCluster, PlannedObject } from './format.js'

type Anchor = NonNullable<PlannedCluster['anchor']>

/** Makes digests that say nothing to whoever lacks the key. */
export class Digests {
  constructor(
    private readonly salt: string,
    /** An anchor's uid. Without one, a digest must not be of anything secret. */
    readonly key = '',
  ) {}

  of(value: Json | undefined): string {
    return createHmac('sha256', `${this.salt} ${this.key}`)
      .update(canonicalJson(value))
      .digest('base64url')
      .slice(0, 22)
  }
}

export function targetFor(
  object: Pick<PlannedObject, 'apiVersion' | 'kind' | 'plural' | 'namespace' | 'name'>,
): Target {
  const { apiVersion, kind, plural, namespace, name } = object
  const group = apiVersion.split('/').at(-2) ?? ''
  const rest = { aliases: [], namespaced: Boolean(namespace), verbs: ['get'], subresources: [] }
  return { resource: { apiVersion, group, kind, plural, ...rest }, namespace, name }
}

/** Undefined if the anchor is missing, or may not be read. */
export async function keyAt({ server }: Destination, anchor: Anchor): Promise<string | undefined> {
  const target = targetFor({ ...anchor, apiVersion: 'v1', plural: `${anchor.kind.toLowerCase()}s` })
  return uidOf(await server.get(target).catch(unlessForbidden))
}

/** The first lasting object that this user may read: kube-system, or else something of a namespace that is theirs. */
export async function findAnchor(to: Destination, used?: string): Promise<{ anchor?: Anchor; key?: string }> {
  const anchors = [...new Set([to.identity.namespace ?? 'default', used ?? 'default'])].flatMap(namespace => [
    { kind: 'Namespace', name: namespace },
    { kind: 'ConfigMap', namespace, name: 'kube-root-ca.crt' },
    { kind: 'ServiceAccount', namespace, name: 'default' },
  ])
  for (const anchor of [{ kind: 'Namespace', name: 'kube-system' }, ...anchors]) {
    const key = await keyAt(to, anchor)
    if (key) return { anchor, key }
  }
  return {}
}

/** With no anchor, a cluster is known by its address and its certificate authority. */
export const fingerprintOf = ({ identity }: Destination, digests: Digests): string =>
  digests.of(digests.key ? 'cluster' : [identity.server, textAt(identity.cluster, 'certificate-authority-data') ?? ''])
