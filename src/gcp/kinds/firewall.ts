import { InputError } from '../../values/input-error.js'
import { listAt, objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { isSameLink, linkOf, type Target } from '../links.js'
import { Refusals, given, holds, isSameSet, isSameValue, setting, textsAt, type Goal } from '../plan.js'

const SOURCES = ['sourceRanges', 'sourceTags', 'sourceServiceAccounts']
const EVERYWHERE = ['0.0.0.0/0']
const DEFAULTS = { description: '', direction: 'INGRESS', disabled: false, logConfig: { enable: false } }
const PROTOCOLS: Record<string, string> = {
  1: 'icmp',
  6: 'tcp',
  17: 'udp',
  50: 'esp',
  51: 'ah',
  94: 'ipip',
  132: 'sctp',
}

export function firewallGoal(fields: JsonObject, target: Target): Goal {
  const networks = { ...target, collection: 'networks' }
  const wanted = given({ ...fields, network: linkOf(fields.network, networks) })
  if (has(wanted, 'allowed') && has(wanted, 'denied'))
    throw new InputError('A firewall rule either allows or denies. Give only one of allowed and denied.')

  return {
    create() {
      if (!actionOf(wanted)) throw new InputError('It does not exist, and creating it needs allowed or denied.')
      const network = linkOf(wanted.network ?? 'default', networks) ?? ''
      const body = { ...wanted, network }
      return { body, outcome: { ...DEFAULTS, ...body, ...implied(body) }, needs: [network] }
    },

    update(live) {
      const merged = { ...live, ...wanted }
      const refusals = new Refusals()
      refusals.fixed('network', wanted.network, live.network, isSameLink)
      refusals.fixed('direction', wanted.direction, live.direction)
      refusals.fixed('the action', actionOf(wanted) ?? actionOf(merged) ?? 'none', actionOf(live))
      refusals.raise()

      const goal = { ...wanted, ...implied(merged) }
      const changes = given(
        goal,
        Object.keys(goal).filter(field => !isMet(field, goal, live)),
      )
      if (Object.keys(implied(merged)).some(field => changes[field]))
        throw new InputError(
          `With no source or destination left, it would cover every address. If that is meant, name ${EVERYWHERE[0]}.`,
        )
      if (changes.logConfig) changes.logConfig = { ...objectAt(changes, 'logConfig'), enable: loggingOf(wanted, live) }
      return Object.keys(changes).length ? [setting('PATCH', undefined, changes)] : []
    },
  }
}

const has = (rule: JsonObject, field: string): boolean => listAt(rule, field).length > 0
const actionOf = (rule: JsonObject): string | undefined => ['allowed', 'denied'].find(field => has(rule, field))
const loggingOf = (wanted: JsonObject, live: JsonObject): boolean =>
  (objectAt(wanted, 'logConfig').enable ?? objectAt(live, 'logConfig').enable) === true

/** The range that Google fills in for a rule that names none. */
function implied(rule: JsonObject): JsonObject {
  if (rule.direction === 'EGRESS') return has(rule, 'destinationRanges') ? {} : { destinationRanges: EVERYWHERE }
  return SOURCES.some(field => has(rule, field)) ? {} : { sourceRanges: EVERYWHERE }
}

function isMet(field: string, wanted: JsonObject, live: JsonObject): boolean {
  if (field === 'network') return true
  if (field === 'allowed' || field === 'denied') return isSameSet(openings(wanted, field), openings(live, field))
  // Google drops the other log settings while logging is off.
  if (field === 'logConfig')
    return holds(loggingOf(wanted, live) ? objectAt(wanted, field) : { enable: false }, objectAt(live, field))
  if (Array.isArray(wanted[field])) return isSameSet(listAt(wanted, field), listAt(live, field))
  return isSameValue(wanted[field], live[field])
}

/** Each protocol and port by itself: how they are grouped, ordered or spelt makes no difference to a packet. */
const openings = (rule: JsonObject, field: string): string[] =>
  objectsAt(rule, field).flatMap(entry => {
    const spelling = textAt(entry, 'IPProtocol')?.toLowerCase() ?? ''
    const ports = textsAt(entry, 'ports')
    return (ports.length ? ports : ['all']).map(port => `${PROTOCOLS[spelling] ?? spelling}:${port}`)
  })
