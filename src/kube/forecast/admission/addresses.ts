import escapeRegExp from 'lodash/escapeRegExp.js'
import { dig, objectsAt, stringifyJson, type Json, type JsonObject } from '../../../values/json.js'
import type { Forecast } from '../overlay.js'

/** A Service's node ports and cluster IP, each with its field. */
function addressesOf(service: JsonObject | undefined): Map<string, string> {
  const fields: [Json | undefined, string][] = [
    [dig(service, 'spec', 'clusterIP'), 'spec.clusterIP'],
    [dig(service, 'spec', 'healthCheckNodePort'), 'spec.healthCheckNodePort'],
    ...objectsAt(service, 'spec', 'ports').map((port, n): [Json | undefined, string] => [
      port.nodePort,
      `spec.ports[${n}].nodePort`,
    ]),
  ]
  return new Map(fields.flatMap(([value, field]) => (value && value !== 'None' ? [[stringifyJson(value), field]] : [])))
}

export interface Claim {
  /** The addresses that a write asked for explicitly. A dry run allocates the others. */
  claimed: string[]
  /** Those that it asks for, and that an earlier would-be Service has claimed. */
  faults: string[]
  /** An earlier Service has one of them, though perhaps only because a dry run allocated it. */
  mayClash: boolean
}

export function claimAddresses(body: Json, own: Partial<Forecast>, after: JsonObject, others: Forecast[]): Claim {
  const [had, has, text] = [addressesOf(own.object), addressesOf(after), stringifyJson(body)]
  const asked = [...has.keys()].filter(
    address => !had.has(address) && new RegExp(`:${escapeRegExp(address)}[,}]`).test(text),
  )
  const taken = asked.filter(address => others.some(({ claimed }) => claimed?.includes(address)))
  return {
    claimed: [...has.keys()].filter(address => asked.includes(address) || own.claimed?.includes(address)),
    faults: taken.map(address => `${has.get(address)}: Invalid value: ${address}: it is already allocated`),
    mayClash: asked.some(address => others.some(({ object }) => addressesOf(object).has(address))),
  }
}
