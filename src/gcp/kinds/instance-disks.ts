import omit from 'lodash/omit.js'
import { canonicalJson, numberAt, objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { ComputeStep, Update } from '../desired-state.js'
import { defined, hasFields } from '../fields.js'
import { isSameLink, lastPart, linkOf, type Target } from '../links.js'

export function diskRequest(disk: JsonObject, target: Target): JsonObject {
  const params = objectAt(disk, 'initializeParams')
  return defined({
    ...disk,
    source: linkOf(disk.source, { ...target, collection: 'disks' }),
    initializeParams:
      disk.initializeParams &&
      defined({
        ...params,
        diskType: linkOf(params.diskType, { ...target, collection: 'diskTypes' }),
        diskSizeGb: numberAt(params, 'diskSizeGb')?.toString(),
      }),
  })
}

/** A disk as Google would give it back: without its keys, and without what it was made from. */
export function wouldBeDisk(disk: JsonObject, index: number, target: Target): JsonObject {
  const { diskName = index ? `${target.name}-${index}` : target.name, diskSizeGb } = objectAt(disk, 'initializeParams')
  const source = disk.type === 'SCRATCH' ? undefined : linkOf(diskName, { ...target, collection: 'disks' })
  const defaults = { deviceName: `persistent-disk-${index}`, mode: 'READ_WRITE', type: 'PERSISTENT', boot: index === 0 }
  return defined({ ...defaults, source, diskSizeGb, ...omit(disk, 'initializeParams', 'diskEncryptionKey'), index })
}

/** Attaches the disks that are missing. One that the task does not list stays attached. */
export function diskSteps({ wanted, live, target, blockers, warn }: Update): ComputeStep[] {
  return objectsAt(wanted, 'disks').flatMap((disk, index) => {
    const argument = `disks[${index}]`
    const attached = counterpart(disk, index, objectsAt(live, 'disks'))
    if (!attached) {
      if (!disk.source || disk.boot)
        blockers.add(`${argument} is new, and only a further disk with a source can be attached`)
      return [attach(disk, target)]
    }
    blockers.immutable(`${argument}.source`, disk.source, attached.source, isSameLink)
    blockers.immutable(`${argument}.device_name`, disk.deviceName, attached.deviceName)
    for (const field of ['mode', 'type']) blockers.immutable(`${argument}.${field}`, disk[field], attached[field])
    const [size, liveSize] = [textAt(disk, 'initializeParams', 'diskSizeGb'), textAt(attached, 'diskSizeGb')]
    if (size && liveSize && size !== liveSize)
      warn(`${argument} has ${liveSize} GB, not ${size}: initialize_params apply only when a disk is created.`)
    return hasFields(defined(disk, ['autoDelete']), attached) ? [] : [setAutoDelete(attached, disk.autoDelete === true)]
  })
}

export function counterpart(disk: JsonObject, index: number, attached: JsonObject[]): JsonObject | undefined {
  const name = textAt(disk, 'initializeParams', 'diskName')
  if (disk.boot) return attached.find(each => each.boot)
  if (disk.source) return attached.find(each => isSameLink(disk.source, each.source))
  if (disk.deviceName) return attached.find(each => each.deviceName === disk.deviceName)
  return name ? attached.find(each => lastPart(textAt(each, 'source') ?? '') === name) : attached[index]
}

const attach = (disk: JsonObject, target: Target): ComputeStep => ({
  method: 'POST',
  verb: 'attachDisk',
  needs: [textAt(disk, 'source') ?? ''],
  body: () => disk,
  outcome(current) {
    const disks = objectsAt(current, 'disks')
    return { ...current, disks: [...disks, wouldBeDisk(disk, disks.length, target)] }
  },
})

const setAutoDelete = (disk: JsonObject, autoDelete: boolean): ComputeStep => ({
  method: 'POST',
  verb: 'setDiskAutoDelete',
  query: { deviceName: textAt(disk, 'deviceName'), autoDelete: canonicalJson(autoDelete) },
  outcome: current => ({
    ...current,
    disks: objectsAt(current, 'disks').map(each =>
      each.deviceName === disk.deviceName ? { ...each, autoDelete } : each,
    ),
  }),
})
