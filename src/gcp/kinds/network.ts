import { objectAt, type JsonObject } from '../../values/json.js'
import { Refusals, action, holds, type Goal, type Step } from '../plan.js'

const DEFAULTS = { routingConfig: { routingMode: 'REGIONAL' } }
const DEFAULT_MTU = 1460

export const networkGoal = (wanted: JsonObject): Goal => ({
  create: () => ({ body: wanted, outcome: { ...DEFAULTS, ...wanted } }),

  update(live) {
    const refusals = new Refusals()
    refusals.fixed('description', wanted.description, live.description)
    refusals.fixed('mtu', wanted.mtu, live.mtu ?? DEFAULT_MTU)
    if (wanted.autoCreateSubnetworks) refusals.fixed('auto_create_subnetworks', true, live.autoCreateSubnetworks)
    refusals.raise()

    const steps: Step[] = []
    const routing = objectAt(wanted, 'routingConfig')
    if (!holds(routing, objectAt(live, 'routingConfig')))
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
