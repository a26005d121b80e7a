import pickBy from 'lodash/pickBy.js'
import {
  canonicalJson,
  dig,
  listAt,
  objectAt,
  objectsAt,
  textAt,
  type Json,
  type JsonObject,
} from '../../values/json.js'
import { action, setFields, type ComputeStep } from '../desired-state.js'
import { defined, hasFields, isSameSet } from '../fields.js'
import { isSameLink, lastPart } from '../links.js'

/** Google's own tools write these. A task that does not name them leaves them. */
const GOOGLES_METADATA = /^(ssh-keys|windows-keys)$/
const GOOGLES_LABELS = /^goog-/
const DEFAULT_ACCOUNT = /^\d+-compute@developer\.gserviceaccount\.com$/

export const metadataItems = (metadata: JsonObject): JsonObject => ({
  items: Object.entries(metadata).map(([key, value]) => ({ key, value })),
})

export const metadataOf = (instance: JsonObject): JsonObject =>
  Object.fromEntries(
    objectsAt(instance, 'metadata', 'items').map(item => [textAt(item, 'key') ?? '', item.value ?? '']),
  )

/** The changes that a running instance takes. */
export function liveSteps(wanted: JsonObject, live: JsonObject): ComputeStep[] {
  const steps: ComputeStep[] = []
  const tags = dig(wanted, 'tags', 'items')
  if (tags && !isSameSet(listAt(tags), listAt(live, 'tags', 'items')))
    steps.push(replacing('tags', 'setTags', { items: tags }))

  const metadata = replacement(wanted, 'metadata', metadataOf(live), GOOGLES_METADATA)
  if (metadata) steps.push(replacing('metadata', 'setMetadata', metadataItems(metadata)))

  const labels = replacement(wanted, 'labels', objectAt(live, 'labels'), GOOGLES_LABELS)
  if (labels)
    steps.push({
      ...setFields('POST', 'setLabels', { labels }),
      body: ({ labelFingerprint }) => ({ labels, labelFingerprint }),
    })

  const protection = defined(wanted, ['deletionProtection'])
  const query = { deletionProtection: canonicalJson(protection.deletionProtection) }
  if (!hasFields(protection, live)) steps.push(action('setDeletionProtection', protection, query))

  // These have no method of their own. REFRESH has Google refuse the update sooner than restart the instance.
  const rest = defined(wanted, ['description', 'canIpForward'])
  if (!hasFields(rest, live))
    steps.push({
      ...setFields('PUT', undefined, rest),
      body: current => ({ ...current, ...rest }),
      query: { mostDisruptiveAllowedAction: 'REFRESH' },
    })
  return steps
}

/** The changes that only a stopped instance takes, by the argument that asks for each. */
export function stoppedSteps(wanted: JsonObject, live: JsonObject): Map<string, ComputeStep> {
  const steps = new Map<string, ComputeStep>()
  const { machineType, minCpuPlatform, guestAccelerators, serviceAccounts } = wanted
  // A zone that lacks the new hardware says so only when the instance is started, so these can be taken back.
  const hardware = (verb: string, field: string, standard?: Json): ComputeStep => ({
    ...setFields('POST', verb, { [field]: wanted[field] }),
    undo: setFields('POST', verb, { [field]: live[field] ?? standard }),
  })
  if (machineType && !isSameLink(machineType, live.machineType))
    steps.set('machine_type', hardware('setMachineType', 'machineType'))
  if (minCpuPlatform && platformOf(wanted) !== platformOf(live))
    steps.set('min_cpu_platform', hardware('setMinCpuPlatform', 'minCpuPlatform', 'Automatic'))
  if (guestAccelerators && !isSameSet(cardsOf(wanted), cardsOf(live)))
    steps.set('guest_accelerators', hardware('setMachineResources', 'guestAccelerators', []))

  for (const [argument, field, method, verb] of [
    ['scheduling', 'scheduling', 'POST', 'setScheduling'],
    ['shielded_instance_config', 'shieldedInstanceConfig', 'PATCH', 'updateShieldedInstanceConfig'],
  ] as const) {
    const merged = { ...objectAt(live, field), ...objectAt(wanted, field) }
    if (!hasFields(objectAt(wanted, field), objectAt(live, field)))
      steps.set(argument, { ...setFields(method, verb, { [field]: merged }), body: () => merged })
  }

  const [ours, theirs] = [objectsAt(serviceAccounts)[0], objectsAt(live, 'serviceAccounts')[0]]
  if (serviceAccounts && !isSameAccount(ours, theirs)) {
    const account = ours && { ...theirs, ...ours }
    const step = setFields('POST', 'setServiceAccount', { serviceAccounts: account ? [account] : [] })
    steps.set('service_accounts', { ...step, body: () => account ?? {} })
  }
  return steps
}

const replacing = (field: string, verb: string, value: JsonObject): ComputeStep => ({
  ...setFields('POST', verb, { [field]: value }),
  body: current => ({ ...value, fingerprint: dig(current, field, 'fingerprint') }),
})

/** The mapping to set, unless none is wanted or it is there already. */
function replacement(wanted: JsonObject, field: string, live: JsonObject, spared: RegExp): JsonObject | undefined {
  const whole = { ...pickBy(live, (_, key) => spared.test(key)), ...objectAt(wanted, field) }
  return wanted[field] && canonicalJson(whole) !== canonicalJson(live) ? whole : undefined
}

const platformOf = (instance: JsonObject): string => (textAt(instance, 'minCpuPlatform') || 'automatic').toLowerCase()

const cardsOf = (instance: JsonObject): JsonObject[] =>
  objectsAt(instance, 'guestAccelerators')
    .filter(card => card.acceleratorCount !== 0)
    .map(card => ({ type: lastPart(textAt(card, 'acceleratorType') ?? ''), count: card.acceleratorCount }))

function isSameAccount(ours: JsonObject | undefined, theirs: JsonObject | undefined): boolean {
  if (!ours || !theirs) return ours === theirs
  const email = textAt(theirs, 'email') ?? ''
  const isSameEmail = (ours.email ?? email) === email || (ours.email === 'default' && DEFAULT_ACCOUNT.test(email))
  return isSameEmail && (!ours.scopes || isSameSet(listAt(ours, 'scopes'), listAt(theirs, 'scopes')))
}
