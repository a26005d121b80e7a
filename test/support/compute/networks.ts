import { invalid } from './schema.js'
import { LINK_ROOT, fingerprintOf, requireFields, requireFingerprint } from './store.js'

function only(body, ...fields) {
  const other = Object.keys(body).find(field => !fields.includes(field))
  if (other) throw invalid(`The field '${other}' cannot be modified.`)
}

function span(range) {
  const [address, prefix] = range.split('/')
  const start = address.split('.').reduce((sum, part) => sum * 256 + Number(part), 0)
  const size = 2 ** (32 - Number(prefix))
  if (start % size !== 0) throw invalid(`Invalid value for field 'resource.ipCidrRange': '${range}'.`)
  return { start, end: start + size }
}

export function addressIn(range, offset) {
  const address = span(range).start + offset
  return [24, 16, 8, 0].map(shift => (address >>> shift) & 255).join('.')
}

export const networks = {
  insert: body => ({ autoCreateSubnetworks: true, routingConfig: { routingMode: 'REGIONAL' }, ...body }),
  PATCH(network, body) {
    only(body, 'routingConfig')
    Object.assign(network.routingConfig, body.routingConfig)
  },
  switchToCustomMode(network) {
    if (!network.autoCreateSubnetworks) throw invalid('The network is not in auto mode.')
    network.autoCreateSubnetworks = false
  },
}

export const subnetworks = {
  insert(body, { store, where }) {
    requireFields(body, 'network', 'ipCidrRange')
    return {
      privateIpGoogleAccess: false,
      privateIpv6GoogleAccess: 'DISABLE_GOOGLE_ACCESS',
      ...body,
      network: store.follow(body.network, where).selfLink,
      region: `${LINK_ROOT}projects/${where.project}/${where.scope}`,
      gatewayAddress: addressIn(body.ipCidrRange, 1),
    }
  },
  PATCH(subnetwork, { fingerprint, ...body }) {
    requireFingerprint(fingerprint, subnetwork.fingerprint)
    only(body, 'secondaryIpRanges', 'privateIpv6GoogleAccess')
    Object.assign(subnetwork, body)
  },
  expandIpCidrRange(subnetwork, { ipCidrRange }) {
    const [old, next] = [span(subnetwork.ipCidrRange), span(ipCidrRange)]
    if (next.start > old.start || next.end < old.end) throw invalid('The new range must contain the old one.')
    subnetwork.ipCidrRange = ipCidrRange
  },
  setPrivateIpGoogleAccess: (subnetwork, body) => Object.assign(subnetwork, body),
  finish: subnetwork => void (subnetwork.fingerprint = fingerprintOf({ ...subnetwork, fingerprint: undefined })),
}

export const firewalls = {
  insert: (body, { store, where }) => ({
    description: '',
    priority: 1000,
    direction: 'INGRESS',
    disabled: false,
    logConfig: { enable: false },
    ...body,
    network: store.follow(body.network ?? 'global/networks/default', where).selfLink,
  }),
  PATCH(rule, body) {
    for (const field of ['name', 'network', 'direction'])
      if (field in body && body[field] !== rule[field]) throw invalid(`The field '${field}' cannot be modified.`)
    Object.assign(rule, body, { logConfig: { ...rule.logConfig, ...body.logConfig } })
  },
  finish(rule) {
    const has = field => rule[field]?.length > 0
    if (has('allowed') === has('denied')) throw invalid('Exactly one of allowed and denied must be specified.')
    for (const entry of [...(rule.allowed ?? []), ...(rule.denied ?? [])])
      entry.IPProtocol = entry.IPProtocol.toLowerCase()
    if (!rule.logConfig.enable) rule.logConfig = { enable: false }
    if (rule.direction === 'EGRESS') {
      if (!has('destinationRanges')) rule.destinationRanges = ['0.0.0.0/0']
    } else if (!['sourceRanges', 'sourceTags', 'sourceServiceAccounts'].some(has)) rule.sourceRanges = ['0.0.0.0/0']
  },
}
