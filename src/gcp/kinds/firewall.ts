import omit from 'lodash/omit.js'
import snakeCase from 'lodash/snakeCase.js'
import { InputError } from '../../values/input-error.js'
import { listAt, objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { Blockers, setFields, type DesiredState } from '../desired-state.js'
import { defined, hasFields, isSameSet, isSameValue, textsAt } from '../fields.js'
import { isSameLink, linkOf, type Target } from '../links.js'

const SOURCES = ['sourceRanges', 'sourceTags', 'sourceServiceAccounts']
const TARGETS = ['targetTags', 'targetServiceAccounts']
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

export function desiredFirewall(fields: JsonObject, target: Target, warn: (message: string) => void): DesiredState {
  const networks = { ...target, collection: 'networks' }
  const blanks = Object.keys(fields).filter(field => isBlank(fields, field))
  const wanted = defined({ ...omit(fields, blanks), network: linkOf(fields.network, networks) })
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
      const blockers = new Blockers()
      blockers.immutable('network', wanted.network, live.network, isSameLink)
      blockers.immutable('direction', wanted.direction, live.direction)
      blockers.immutable('the action', actionOf(wanted), actionOf(live))
      blockers.raise()
      refuseAllPorts(wanted, live)
      for (const field of blanks.filter(each => has(live, each)))
        warn(`${snakeCase(field)} is empty, so the rule keeps what it has. To be rid of that, delete the rule first.`)

      const changes = defined(
        wanted,
        Object.keys(wanted).filter(field => !isMet(field, wanted, live)),
      )
      if (changes.logConfig) changes.logConfig = { ...objectAt(changes, 'logConfig'), enable: loggingOf(wanted, live) }
      return Object.keys(changes).length ? [setFields('PATCH', undefined, changes)] : []
    },
  }
}

const has = (rule: JsonObject, field: string): boolean => listAt(rule, field).length > 0
const actionOf = (rule: JsonObject): string | undefined => ['allowed', 'denied'].find(field => has(rule, field))
const loggingOf = (wanted: JsonObject, live: JsonObject): boolean =>
  (objectAt(wanted, 'logConfig').enable ?? objectAt(live, 'logConfig').enable) === true

/** To Google an empty list means everything. It counts only where another list of the task takes its place. */
function isBlank(rule: JsonObject, field: string): boolean {
  const alternatives = [SOURCES, TARGETS].find(group => group.includes(field)) ?? [field]
  return Array.isArray(rule[field]) && !alternatives.some(each => has(rule, each))
}

function refuseAllPorts(wanted: JsonObject, live: JsonObject): void {
  const action = actionOf(live) ?? ''
  const present = openings(live, action)
  const emptied = objectsAt(wanted, action).filter(entry => entry.ports && !has(entry, 'ports'))
  const widened = openings({ emptied }, 'emptied').find(
    each => /^(tcp|udp|sctp):/.test(each) && !present.includes(each),
  )
  if (widened)
    throw new InputError(
      `ports is empty, so the rule would cover every ${widened.split(':')[0]} port. If that is meant, leave ports out.`,
    )
}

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
    return hasFields(loggingOf(wanted, live) ? objectAt(wanted, field) : { enable: false }, objectAt(live, field))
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
