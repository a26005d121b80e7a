import type { Change } from '../object/change.js'
import { isTerminating } from '../object/resource.js'
import { accountReactions } from './accounts.js'
import { admissionReactions } from './admission.js'
import { apiReactions } from './apis.js'
import { authorizationReactions } from './authorization.js'
import { deletionReactions } from './deletion.js'
import type { Reaction } from './reaction.js'
import { workloadReactions } from './workloads.js'

/** What Kubernetes itself does about a change. Other people's operators are not known here. */
export function reactionsTo(change: Change): Reaction[] {
  const { after } = change
  const own =
    after && !isTerminating(after)
      ? [...accountReactions(change, after), ...workloadReactions(change, after)]
      : deletionReactions(change)
  return [...own, ...admissionReactions(change), ...authorizationReactions(change), ...apiReactions(change)]
}
