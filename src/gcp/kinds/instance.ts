import omit from 'lodash/omit.js'
import { InputError } from '../../values/input-error.js'
import { dig, objectAt, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { Blockers, action, requireForCreation, type DesiredState, type ComputeStep } from '../desired-state.js'
import { defined, hasFields } from '../fields.js'
import { linkOf, linkTo, scopePath, type Target } from '../links.js'
import { refuseOtherOrigins, readDisks } from './disk-origins.js'
import { refuseUnusableAddresses, readAddresses } from './external-addresses.js'
import { diskRequest, diskSteps, wouldBeDisk } from './instance-disks.js'
import { interfaceRequest, interfaceSteps, networksOf, wouldBeInterface } from './instance-interfaces.js'
import { liveSteps, metadataItems, stoppedSteps } from './instance-settings.js'

interface Options {
  mayStop: boolean
  discardLocalSsd: boolean
  warn: (message: string) => void
}

const TRANSIENT_STATUSES = new Set(['PROVISIONING', 'STAGING', 'PENDING_STOP', 'STOPPING', 'SUSPENDING'])
const DEFAULTS = { canIpForward: false, deletionProtection: false, metadata: {}, tags: {} }

/** `fields` are the API's, but for `metadata`, which is a plain mapping. */
export function desiredInstance(fields: JsonObject, target: Target, options: Options): DesiredState {
  const wanted = withLinks(fields, target)
  const status = textAt(wanted, 'status')

  return {
    isStable: live => !TRANSIENT_STATUSES.has(textAt(live, 'status') ?? ''),

    create() {
      const { machineType, disks, networkInterfaces, metadata } = wanted
      requireForCreation({ machine_type: machineType, disks, network_interfaces: networkInterfaces })
      const afterwards = powerSteps('RUNNING', status ?? 'RUNNING', options)
      const body = defined({ ...omit(wanted, 'status'), metadata: metadata && metadataItems(objectAt(metadata)) })
      const interfaces = objectsAt(networkInterfaces)
      const outcome = {
        ...DEFAULTS,
        ...body,
        zone: linkTo(scopePath(target)),
        status: 'RUNNING',
        disks: objectsAt(disks).map((disk, index) => wouldBeDisk(disk, index, target)),
        networkInterfaces: interfaces.map(wouldBeInterface),
      }
      const sources = objectsAt(disks).flatMap(disk => textAt(disk, 'source') ?? [])
      return { body, outcome, afterwards, needs: [...interfaces.flatMap(each => networksOf(each, target)), ...sources] }
    },

    readRelated: async (live, reader) =>
      new Map([...(await readDisks(wanted, live, reader)), ...(await readAddresses(wanted, live, target, reader))]),

    update(live, related) {
      const blockers = new Blockers()
      blockers.immutable('hostname', wanted.hostname, live.hostname)
      const preemptible = (instance: JsonObject): Json | undefined => dig(instance, 'scheduling', 'preemptible')
      blockers.immutable('scheduling.preemptible', preemptible(wanted), preemptible(live))
      if (!hasFields(objectAt(wanted, 'confidentialInstanceConfig'), objectAt(live, 'confidentialInstanceConfig')))
        blockers.add('confidential_instance_config cannot change')
      const update = { wanted, live, target, related, blockers, warn: options.warn }
      refuseOtherOrigins(update)
      refuseUnusableAddresses(update)
      const anyTime = [...liveSteps(wanted, live), ...diskSteps(update), ...interfaceSteps(update)]
      blockers.raise()
      const from = textAt(live, 'status') ?? ''
      return [...anyTime, ...aroundStop(stoppedSteps(wanted, live), from, status ?? from, options)]
    },
  }
}

function withLinks(fields: JsonObject, target: Target): JsonObject {
  const each = (field: string, convert: (item: JsonObject) => JsonObject): JsonObject[] | undefined =>
    fields[field] ? objectsAt(fields, field).map(convert) : undefined
  return defined({
    ...fields,
    machineType: linkOf(fields.machineType, { ...target, collection: 'machineTypes' }),
    disks: each('disks', disk => diskRequest(disk, target)),
    networkInterfaces: each('networkInterfaces', nic => interfaceRequest(nic, target)),
    guestAccelerators: each('guestAccelerators', card => ({
      ...card,
      acceleratorType: linkOf(card.acceleratorType, { ...target, collection: 'acceleratorTypes' }),
    })),
    tags: fields.tags && defined(objectAt(fields, 'tags'), ['items']),
  })
}

/** Puts the steps that need a stopped instance where it is stopped, and ends in the status that is wanted. */
function aroundStop(steps: Map<string, ComputeStep>, from: string, end: string, options: Options): ComputeStep[] {
  if (steps.size === 0) return powerSteps(from, end, options)
  if (from === 'TERMINATED' || end === 'TERMINATED')
    return [...powerSteps(from, 'TERMINATED', options), ...steps.values(), ...powerSteps('TERMINATED', end, options)]
  if (!options.mayStop || end !== 'RUNNING')
    throw new InputError(
      `${[...steps.keys()].join(', ')} can only change while it is stopped, and it is ${from}. Nothing was changed. ` +
        'Set status: TERMINATED, or allow_stopping_for_update: true to have it stopped and started again.',
    )
  // A stop that only serves an update never throws local SSDs away.
  const start = action('start', { status: 'RUNNING' })
  return [{ ...stop(false), undo: start }, ...steps.values(), start]
}

function powerSteps(from: string, to: string, { discardLocalSsd }: Options): ComputeStep[] {
  if (from === to) return []
  if (to === 'TERMINATED') return [stop(discardLocalSsd)]
  if (to === 'RUNNING') return [action(from === 'SUSPENDED' ? 'resume' : 'start', { status: to })]
  throw new InputError('This module does not suspend instances. Set status to RUNNING or TERMINATED.')
}

const stop = (discard: boolean): ComputeStep =>
  action('stop', { status: 'TERMINATED' }, { discardLocalSsd: `${discard}` })
