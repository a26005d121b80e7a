import { describe, type Target } from '../../kube/object/resource.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'
import { isOwnedBy } from '../chart/marks.js'
import { otherOwnerOf } from './hooks/owner.js'
import type { Run } from './run.js'

/** `isKnown` says that the release is known to have made such an object, so that marks which were lost do not matter. */
export async function requireOwnership(run: Run, target: Target, live: JsonObject, isKnown: boolean): Promise<void> {
  if (run.takeOwnership || isOwnedBy(live, run)) return
  const owner = await otherOwnerOf(run, target, live)
  if (isKnown && !owner) return
  throw new InputError(
    `${describe(target)} exists and ${owner ? `belongs to the release ${owner}` : 'is owned by no release'}. ` +
      "Rename one of the two, or take it over with 'take_ownership: true'.",
  )
}
