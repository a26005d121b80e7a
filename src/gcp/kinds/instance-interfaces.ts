import { isIPv4 } from 'node:net'
import { InputError } from '../../values/input-error.js'
import { dig, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { PLACEHOLDER_ADDRESS, type ComputeStep, type Update } from '../desired-state.js'
import { defined, hasFields, isSameValue } from '../fields.js'
import { isSameLink, linkOf, regionOf, type Target } from '../links.js'

export function interfaceRequest(nic: JsonObject, target: Target): JsonObject {
  return defined({
    ...nic,
    network: linkOf(nic.network, { ...target, scope: 'global', collection: 'networks' }),
    subnetwork: linkOf(nic.subnetwork, { ...target, scope: regionOf(target), collection: 'subnetworks' }),
    accessConfigs:
      nic.accessConfigs &&
      objectsAt(nic, 'accessConfigs').map(each => defined({ ...each, natIP: addressOf(each.natIP) })),
  })
}

function addressOf(address: Json | undefined): string | undefined {
  if (address === undefined || address === '') return undefined
  const text = textAt(address) ?? textAt(address, 'address')
  if (text && isIPv4(text)) return text
  throw new InputError('nat_ip must be an IPv4 address, or a mapping with one under address.')
}

export const wouldBeInterface = (nic: JsonObject, index: number): JsonObject =>
  defined({
    name: `nic${index}`,
    networkIP: PLACEHOLDER_ADDRESS,
    ...nic,
    accessConfigs: nic.accessConfigs && objectsAt(nic, 'accessConfigs').map(wouldBeAccess),
  })

const wouldBeAccess = (config: JsonObject): JsonObject => ({ natIP: PLACEHOLDER_ADDRESS, ...config })

export function networksOf(nic: JsonObject, target: Target): string[] {
  const named = [nic.network, nic.subnetwork].filter(link => typeof link === 'string')
  return named.length ? named : [linkOf('default', { ...target, scope: 'global', collection: 'networks' }) ?? '']
}

export function interfaceSteps({ wanted, live, blockers, warn }: Update): ComputeStep[] {
  const [ours, theirs] = [objectsAt(wanted, 'networkInterfaces'), objectsAt(live, 'networkInterfaces')]
  if (ours.length) blockers.immutable('the number of network_interfaces', ours.length, theirs.length)
  return ours.slice(0, theirs.length).flatMap((nic, index) => {
    const [argument, existing = {}] = [`network_interfaces[${index}]`, theirs[index]]
    for (const field of ['network', 'subnetwork'])
      blockers.immutable(`${argument}.${field}`, nic[field], existing[field], isSameLink)
    blockers.immutable(`${argument}.network_ip`, nic.networkIP, existing.networkIP)
    blockers.immutable(`${argument}.nic_type`, nic.nicType, existing.nicType ?? 'VIRTIO_NET')
    const step = stepsOn(index, textAt(existing, 'name') ?? '')
    return [
      ...aliasSteps(nic, existing, index, step),
      ...(nic.accessConfigs ? accessSteps(nic, existing, step, warn) : []),
    ]
  })
}

type Query = ComputeStep['query']
type StepMaker = (verb: string, body: JsonObject | undefined, fields: JsonObject, query?: Query) => ComputeStep

const stepsOn =
  (index: number, networkInterface: string): StepMaker =>
  (verb, body, fields, query) => ({
    method: 'POST',
    verb,
    query: { networkInterface, ...query },
    body: body && (() => body),
    outcome: current => ({
      ...current,
      networkInterfaces: objectsAt(current, 'networkInterfaces').map((nic, at) =>
        at === index ? { ...nic, ...fields } : nic,
      ),
    }),
  })

function aliasSteps(nic: JsonObject, existing: JsonObject, index: number, step: StepMaker): ComputeStep[] {
  const unclaimed = objectsAt(existing, 'aliasIpRanges')
  const count = unclaimed.length
  // A range that was asked for by its size alone keeps the addresses that it was given.
  const aliasIpRanges = objectsAt(nic, 'aliasIpRanges').map(range => {
    const at = unclaimed.findIndex(each => isSameAlias(range, each))
    return at < 0 ? range : (unclaimed.splice(at, 1)[0] ?? range)
  })
  if (!nic.aliasIpRanges || (unclaimed.length === 0 && aliasIpRanges.length === count)) return []
  const body = (current: JsonObject): JsonObject => ({
    aliasIpRanges,
    fingerprint: dig(current, 'networkInterfaces', index, 'fingerprint'),
  })
  return [{ ...step('updateNetworkInterface', undefined, { aliasIpRanges }), method: 'PATCH', body }]
}

function isSameAlias(ours: JsonObject, theirs: JsonObject): boolean {
  const [asked, got] = [textAt(ours, 'ipCidrRange') ?? '', textAt(theirs, 'ipCidrRange') ?? '']
  const isSameRange = asked.startsWith('/') ? got.endsWith(asked) : [asked, `${asked}/32`].includes(got)
  return isSameRange && isSameValue(ours.subnetworkRangeName, theirs.subnetworkRangeName)
}

/** An interface has one access config at most. Only another address or tier is worth giving up its address for. */
function accessSteps(nic: JsonObject, existing: JsonObject, step: StepMaker, warn: Update['warn']): ComputeStep[] {
  const [ours, theirs] = [objectsAt(nic, 'accessConfigs')[0], objectsAt(existing, 'accessConfigs')[0]]
  const add = (config: JsonObject): ComputeStep =>
    step('addAccessConfig', config, { accessConfigs: [wouldBeAccess(config)] })
  if (!theirs) return ours ? [add(ours)] : []
  const name = textAt(theirs, 'name')
  const remove = step('deleteAccessConfig', undefined, { accessConfigs: undefined }, { accessConfig: name })
  if (!ours) return [remove]
  if (!hasFields(defined(ours, ['natIP', 'networkTier']), { networkTier: 'PREMIUM', ...theirs })) {
    // An ephemeral address cannot be had again, so the instance then gets another.
    const restore = [add(theirs), add(defined({ ...theirs, natIP: undefined }))]
    return [remove, { ...add(ours), restore }]
  }
  if (ours.name !== name) warn(`The access config keeps its name, '${name}': renaming it would release its address.`)
  const record = defined(ours, ['setPublicPtr', 'publicPtrDomainName'])
  const updated = { ...theirs, ...record }
  return hasFields(record, theirs) ? [] : [step('updateAccessConfig', updated, { accessConfigs: [updated] })]
}
