import { dig, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { Change } from '../object/change.js'
import { isKind, createsNamespace, nameOf } from '../object/resource.js'
import { CERTAIN_MS, LIKELY_MS, isIn, reaches, untilObject, type Reaction, type Read } from './reaction.js'

const ROOT_CA = 'kube-root-ca.crt'
const DEFAULT_ACCOUNT = '/api/v1/namespaces/default/serviceaccounts/default'
const UID_RANGE = ['metadata', 'annotations', 'openshift.io/sa.scc.uid-range']

/** What new namespaces, service accounts and token Secrets are given. */
export function accountReactions({ target, before }: Change, after: JsonObject): Reaction[] {
  const { resource, namespace } = target
  if (isKind(resource, '', 'Secret') && after.type === 'kubernetes.io/service-account-token')
    return [untilObject(target, secret => dig(secret, 'data', 'token'), { timeoutMs: CERTAIN_MS })]
  if (before) return []
  if (createsNamespace(resource)) return namespaceReactions(target.name)
  if (!isKind(resource, '', 'ServiceAccount')) return []
  const own = untilObject(target, hasItsSecrets, {
    delays: access => access.plural === 'secrets' && !access.name && !access.isWrite && isIn(access, namespace),
  })
  // Most clusters create no Secrets for accounts. One shared read shows that for all of them.
  const isDone = async (read: Read): Promise<boolean> =>
    generatedSecrets(await read(DEFAULT_ACCOUNT)) === 0 || Boolean(await own.isDone?.(read))
  return [{ ...own, isDone }]
}

function namespaceReactions(name: string): Reaction[] {
  const home = `/api/v1/namespaces/${encodeURIComponent(name)}`
  return [
    {
      timeoutMs: CERTAIN_MS,
      // A pod is refused until its account is there.
      delays: access =>
        reaches(access, 'serviceaccounts', name, 'default') ||
        (access.plural === 'pods' && access.isWrite && isIn(access, name)),
      async isDone(read) {
        const account = await read(`${home}/serviceaccounts/default`)
        return account !== undefined && hasItsSecrets(account, read)
      },
    },
    {
      timeoutMs: CERTAIN_MS,
      delays: access => reaches(access, 'configmaps', name, ROOT_CA),
      isDone: async read => (await read(`${home}/configmaps/${ROOT_CA}`)) !== undefined,
    },
    {
      timeoutMs: LIKELY_MS,
      delays: access => ['namespaces', 'projects'].some(plural => reaches(access, plural, undefined, name)),
      isDone: async read =>
        !dig(await read('/api/v1/namespaces/default'), ...UID_RANGE) || Boolean(dig(await read(home), ...UID_RANGE)),
    },
  ]
}

/** OpenShift, and Kubernetes before 1.24, create Secrets for each account. The default one shows if they do. */
async function hasItsSecrets(account: JsonObject, read: Read): Promise<boolean> {
  const model = await read(DEFAULT_ACCOUNT)
  return generatedSecrets(account) >= generatedSecrets(model)
}

const generatedSecrets = (account: JsonObject | undefined): number =>
  ['token', 'dockercfg'].filter(sort =>
    [...objectsAt(account, 'secrets'), ...objectsAt(account, 'imagePullSecrets')].some(secret =>
      textAt(secret, 'name')?.startsWith(`${nameOf(account)}-${sort}-`),
    ),
  ).length
