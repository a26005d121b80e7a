import { BlockList, isIPv4 } from 'node:net'
import { InputError } from '../../values/input-error.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { Blockers, requireForCreation, setFields, type DesiredState, type ComputeStep } from '../desired-state.js'
import { defined, hasFields } from '../fields.js'
import { isSameLink, linkOf, linkTo, scopePath, type Target } from '../links.js'

const DEFAULTS = { privateIpGoogleAccess: false, privateIpv6GoogleAccess: 'DISABLE_GOOGLE_ACCESS' }

export function desiredSubnetwork(fields: JsonObject, target: Target): DesiredState {
  const network = linkOf(fields.network, { ...target, scope: 'global', collection: 'networks' })
  const wanted = defined({ ...fields, network })
  const range = textAt(wanted, 'ipCidrRange')
  for (const each of [wanted, ...objectsAt(wanted, 'secondaryIpRanges')])
    if (typeof each.ipCidrRange === 'string') parseRange(each.ipCidrRange)

  return {
    create() {
      requireForCreation({ network, ip_cidr_range: range })
      const outcome = { ...DEFAULTS, ...wanted, region: linkTo(scopePath(target)) }
      return { body: wanted, outcome, needs: network ? [network] : [] }
    },

    update(live) {
      const blockers = new Blockers()
      blockers.immutable('network', network, live.network, isSameLink)
      blockers.immutable('description', wanted.description, live.description)
      const steps = wanted.secondaryIpRanges ? secondarySteps(wanted, live, blockers) : []
      const liveRange = textAt(live, 'ipCidrRange')
      if (range && range !== liveRange) {
        if (!liveRange || !contains(range, liveRange))
          blockers.add(`ip_cidr_range can only grow, and ${range} does not contain ${liveRange}`)
        steps.push(setFields('POST', 'expandIpCidrRange', { ipCidrRange: range }))
      }
      blockers.raise()

      const access = defined(wanted, ['privateIpGoogleAccess'])
      if (!hasFields(access, live)) steps.push(setFields('POST', 'setPrivateIpGoogleAccess', access))
      const ipv6Access = defined(wanted, ['privateIpv6GoogleAccess'])
      if (!hasFields(ipv6Access, { ...DEFAULTS, ...live })) steps.push(patch(ipv6Access))
      return steps
    },
  }
}

/** Removing and adding are kept in separate requests, so that a new range may take the place of an old one. */
function secondarySteps(wanted: JsonObject, live: JsonObject, blockers: Blockers): ComputeStep[] {
  const [ours, theirs] = [objectsAt(wanted, 'secondaryIpRanges'), objectsAt(live, 'secondaryIpRanges')]
  const namesake = (range: JsonObject, among: JsonObject[]): JsonObject | undefined =>
    among.find(each => each.rangeName === range.rangeName)
  const kept = theirs.filter(range => namesake(range, ours))
  const added = ours.filter(range => !namesake(range, theirs))
  for (const range of kept)
    blockers.immutable(
      `secondary range ${textAt(range, 'rangeName')}`,
      namesake(range, ours)?.ipCidrRange,
      range.ipCidrRange,
    )
  const removal = kept.length < theirs.length ? [patch({ secondaryIpRanges: kept })] : []
  const restore = removal.map(() => patch({ secondaryIpRanges: theirs }))
  return [...removal, ...(added.length ? [{ ...patch({ secondaryIpRanges: [...kept, ...added] }), restore }] : [])]
}

const patch = (fields: JsonObject): ComputeStep => ({
  ...setFields('PATCH', undefined, fields),
  body: ({ fingerprint }) => ({ ...fields, fingerprint }),
})

export function contains(outer: string, inner: string): boolean {
  const [wide, narrow] = [parseRange(outer), parseRange(inner)]
  const block = new BlockList()
  block.addSubnet(wide.address, wide.prefix)
  return wide.prefix <= narrow.prefix && block.check(narrow.address)
}

function parseRange(range: string): { address: string; prefix: number } {
  const [, address = '', prefix] = /^(.*)\/(\d\d?)$/.exec(range) ?? []
  if (isIPv4(address) && Number(prefix) <= 32) return { address, prefix: Number(prefix) }
  throw new InputError(`'${range}' is not an IPv4 range such as 10.0.0.0/24.`)
}
