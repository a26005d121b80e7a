import { objectAt, type JsonObject } from '../../values/json.js'
import { Blockers, action, type DesiredState, type ComputeStep } from '../desired-state.js'
import { hasFields } from '../fields.js'

const DEFAULTS = { routingConfig: { routingMode: 'REGIONAL' } }
const DEFAULT_MTU = 1460

export const desiredNetwork = (wanted: JsonObject): DesiredState => ({
  create: () => ({ body: wanted, outcome: { ...DEFAULTS, ...wanted } }),

  update(live) {
    const blockers = new Blockers()
    blockers.immutable('description', wanted.description, live.description)
    blockers.immutable('mtu', wanted.mtu, live.mtu ?? DEFAULT_MTU)
    if (wanted.autoCreateSubnetworks) blockers.immutable('auto_create_subnetworks', true, live.autoCreateSubnetworks)
    blockers.raise()

    const steps: ComputeStep[] = []
    const routing = objectAt(wanted, 'routingConfig')
    if (!hasFields(routing, objectAt(live, 'routingConfig')))
      steps.push({
        method: 'PATCH',
        body: () => ({ routingConfig: routing }),
        outcome: current => ({ ...current, routingConfig: { ...objectAt(current, 'routingConfig'), ...routing } }),
      })
    if (wanted.autoCreateSubnetworks === false && live.autoCreateSubnetworks)
      steps.push(action('switchToCustomMode', { autoCreateSubnetworks: false }))
    return steps
  },
})
