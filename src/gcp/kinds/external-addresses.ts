import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { Reader, Related, Update } from '../desired-state.js'
import { regionOf, targetAt, type Target } from '../links.js'

/** The addresses for which an interface would give up the one it has. */
function replacements(wanted: JsonObject, live: JsonObject): { argument: string; ip: string; nic: JsonObject }[] {
  const addressOf = (nic: JsonObject | undefined): string | undefined => textAt(nic, 'accessConfigs', 0, 'natIP')
  return objectsAt(live, 'networkInterfaces').flatMap((nic, index) => {
    const ip = addressOf(objectsAt(wanted, 'networkInterfaces')[index])
    const argument = `network_interfaces[${index}].access_configs[0].nat_ip`
    return ip && addressOf(nic) && ip !== addressOf(nic) ? [{ argument, ip, nic }] : []
  })
}

/** Each one's reservation, by its address: undefined if it has none, and left out if that cannot be known. */
export async function readAddresses(
  wanted: JsonObject,
  live: JsonObject,
  target: Target,
  reader: Reader,
): Promise<Related> {
  const related: Related = new Map()
  const addresses = { ...target, scope: regionOf(target), collection: 'addresses' }
  for (const { ip, nic } of replacements(wanted, live)) {
    const found = await reader.listIfAllowed(addresses, `address = "${ip}"`)
    // In a shared network, the host project may hold it.
    const isShared =
      targetAt(textAt(nic, 'network') ?? '')?.project !== targetAt(textAt(live, 'selfLink') ?? '')?.project
    if (found && (found.length || !isShared)) related.set(ip, found[0])
  }
  return related
}

/** Google checks the new address only after the old one is released, and an ephemeral one is then lost. */
export function refuseUnusableAddresses({ wanted, live, related, blockers }: Update): void {
  for (const { argument, ip } of replacements(wanted, live)) {
    if (!related.has(ip)) continue
    const reservation = related.get(ip)
    if (!reservation) blockers.add(`${argument} ${ip} is not reserved in the instance's region`)
    else if (reservation.status === 'IN_USE') blockers.add(`${argument} ${ip} is in use`)
  }
}
