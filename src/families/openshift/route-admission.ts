import { readinessOf, type Verdict } from '../../kube/object/readiness.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'

/** A Route is ready once each router that has seen it has admitted it. */
export function admissionOf(route: JsonObject | undefined): Verdict {
  const verdicts = objectsAt(route, 'status', 'ingress').map((ingress): Verdict => {
    const { state, message } = readinessOf({ status: ingress }, { type: 'Admitted', status: 'True' })
    return { state, message: `for the router ${textAt(ingress, 'routerName') ?? 'that saw it'}, ${message}` }
  })
  const unseen: Verdict = { state: 'waiting', message: 'no router has admitted it' }
  return verdicts.find(({ state }) => state !== 'ready') ?? verdicts[0] ?? unseen
}
