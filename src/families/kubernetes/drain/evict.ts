import uniq from 'lodash/uniq.js'
import type { Cluster } from '../../../kube/cluster.js'
import type { Change } from '../../../kube/object/change.js'
import { ApiError, hasStatus, unlessForbidden } from '../../../kube/object/errors.js'
import { nameOf, namespaceOf, targetOf, uidOf } from '../../../kube/object/resource.js'
import { labelMatcher, selectorText } from '../../../kube/object/selector.js'
import { readThenWrite } from '../../../kube/write/read-then-write.js'
import { isUnderWay } from '../../../kube/write/remove.js'
import { messageOf } from '../../../values/input-error.js'
import { dig, numberAt, objectAt, objectsAt, textAt, type JsonObject } from '../../../values/json.js'
import { isDone, podNames } from './rules.js'

export interface Removal {
  /** False deletes outright, past any disruption budget. */
  evict: boolean
  gracePeriodSeconds?: number
}

/** Removes this very pod: never a successor of the same name, such as a StatefulSet creates. */
export async function removePod(
  cluster: Cluster,
  pod: JsonObject,
  { evict, gracePeriodSeconds }: Removal,
): Promise<Change> {
  const target = targetOf(await cluster.require('v1', 'Pod'), pod)
  const body = { gracePeriodSeconds }
  try {
    return await readThenWrite(cluster, target, live =>
      live && uidOf(live) === uidOf(pod) && !isUnderWay(live, body) ? { verb: 'delete', body, evict } : undefined,
    )
  } catch (error) {
    // A namespace that is being deleted refuses evictions, and removes its pods itself.
    if (hasStatus(error, 403) && error.causes.some(cause => cause.reason === 'NamespaceTerminating'))
      return { target, changed: false }
    throw error
  }
}

/** Only the causes of a refusal name the budget. */
export function explainRefusal(pod: JsonObject, error: unknown): string {
  const causes = error instanceof ApiError ? error.causes.flatMap(cause => textAt(cause, 'message') ?? []) : []
  return [`Failed to delete pod ${podNames([pod])} due to: ${messageOf(error)}`, ...causes]
    .join(' ')
    .replace(/\.?$/, '.')
}

/** The budgets that these evictions together would exceed. A dry run uses none of a budget, so each passes alone. */
export async function exceededBudgets(cluster: Cluster, pods: JsonObject[]): Promise<string[]> {
  const isReady = (pod: JsonObject): boolean =>
    objectsAt(pod, 'status', 'conditions').some(({ type, status }) => type === 'Ready' && status === 'True')
  const healthy = pods.filter(pod => !isDone(pod) && isReady(pod))
  const obstacles: string[] = []
  for (const namespace of uniq(healthy.map(namespaceOf))) {
    for (const budget of await budgetsIn(cluster, namespace)) {
      const covers = labelMatcher(selectorText(objectAt(budget, 'spec', 'selector')))
      const covered = healthy.filter(pod => namespaceOf(pod) === namespace && covers(pod))
      const allowed = numberAt(budget, 'status', 'disruptionsAllowed') ?? 0
      if (covered.length <= allowed) continue
      obstacles.push(
        `The disruption budget ${nameOf(budget)} lets only ${allowed} of these Pods go at once: ${podNames(covered)}.`,
      )
    }
  }
  return obstacles
}

/** The budgets that are in force. Draining needs no right to read them, and the server holds to them either way. */
async function budgetsIn(cluster: Cluster, namespace: string | undefined): Promise<JsonObject[]> {
  const resource = await cluster.require('policy/v1', 'PodDisruptionBudget')
  const budgets = (await cluster.store.list(resource, { namespace }).catch(unlessForbidden)) ?? []
  return budgets.filter(budget => dig(budget, 'spec', 'selector') && dig(budget, 'status', 'observedGeneration'))
}
