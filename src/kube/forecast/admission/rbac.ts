import differenceWith from 'lodash/differenceWith.js'
import isEqual from 'lodash/isEqual.js'
import { listAt, objectAt, objectsAt, textAt, type JsonObject } from '../../../values/json.js'
import type { Api } from '../../client/api.js'
import { ApiError } from '../../object/errors.js'
import type { Target } from '../../object/resource.js'
import type { Forecast } from '../overlay.js'
import { RBAC_KIND, ruleMatches } from '../refusals.js'

/** Who the server takes the user for; undefined before Kubernetes 1.28. */
export async function whoAmI(api: Api): Promise<JsonObject | undefined> {
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' }
  try {
    const answer = await api.json({ method: 'POST', path: `/apis/${body.apiVersion}/selfsubjectreviews`, body })
    return objectAt(answer, 'status', 'userInfo')
  } catch (error) {
    if (error instanceof ApiError) return undefined
    throw error
  }
}

/** Whether a would-be change to a role or a binding may take away the right to a request that the server allows today. */
export async function mayLoseRight(
  { resource, namespace }: Omit<Target, 'name'>,
  changes: Forecast[],
  identify: () => Promise<JsonObject | undefined>,
): Promise<boolean> {
  const relevant = changes.filter(
    ({ target, stored }) =>
      stored && RBAC_KIND.test(target.resource.kind) && (target.namespace ?? namespace) === namespace,
  )
  const lost = (key: string): JsonObject[] =>
    relevant.flatMap(({ stored, object }) => {
      const kept = isEqual(stored?.roleRef, object?.roleRef) ? objectsAt(object, key) : []
      return differenceWith(objectsAt(stored, key), kept, isEqual)
    })
  const [losesRule, subjects] = [lost('rules').some(rule => ruleMatches(rule, resource)), lost('subjects')]
  if (!losesRule && subjects.length === 0) return false

  const user = await identify()
  if (!user) return true
  const groups = listAt(user, 'groups')
  const isUser = ({ kind, name }: JsonObject): boolean =>
    kind === 'Group' ? groups.includes(name ?? '') : `:${textAt(user, 'username')}`.endsWith(`:${textAt(name)}`)
  return !groups.includes('system:masters') && (losesRule || subjects.some(isUser))
}
