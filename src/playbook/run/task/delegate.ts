import type { Templar } from '../../../templating/templar.js'
import { InputError } from '../../../values/input-error.js'
import { toText } from '../../../values/text.js'
import { Computed, dictOf, type Value } from '../../../values/value.js'
import { settersOf } from '../../model.js'
import { hostVariables, prepareVariables, variablesFor, varsDict } from '../../variables/precedence.js'
import { inherited } from '../keywords.js'
import { stateOf, type HostState } from '../state.js'
import { templarFor } from './lookup-context.js'
import type { TaskCall } from './task-call.js'

/** Sees the variables of the host that the module runs on. */
export const targetTemplar = ({ playRun, task, templar, delegate, loopVariables }: TaskCall): Templar =>
  delegate ? templarFor(playRun, task, delegate).with(loopVariables) : templar

/** Finds the host that `delegate_to` names, and gives the task the variables that come with one. */
export async function findDelegate(call: TaskCall): Promise<HostState | undefined> {
  const { run, playRun, task, host, templar } = call
  const found = await inherited(task, 'delegate_to', templar)
  if (!found) return undefined
  const name = toText(found.value ?? '')
  if (!name) {
    if (settersOf(task, 'delegate_to').some(each => each.keywords.get('delegate_to') === '')) return undefined
    throw new InputError("'delegate_to' gave an empty name. To delegate to no host, give omit.", found.location)
  }
  const delegate = stateOf(run, run.inventory.find(name) ?? { name, vars: new Map(), groups: new Set() })
  await prepareVariables(playRun, task, [delegate])
  const theirs = new Computed(() =>
    varsDict(variablesFor(playRun, task, delegate)).set('inventory_hostname', host.name),
  )
  // A host with no address of its own takes on the delegate's.
  const addressOf = (each: HostState): Value | undefined => hostVariables(playRun, each).get('ansible_host')
  const hasNoAddress = addressOf(host) === undefined && templar.variables.get('ansible_host') === host.name
  call.templar = templar.with(
    dictOf({
      ansible_delegated_vars: new Map([[name, theirs]]),
      ansible_host: hasNoAddress ? (addressOf(delegate) ?? name) : undefined,
    }),
  )
  return delegate
}
