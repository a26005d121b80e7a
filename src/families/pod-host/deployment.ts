import { isDeepStrictEqual } from 'node:util'
import { InputError } from '../../values/input-error.js'
import { withValue, withoutNulls } from '../../values/json-edit.js'
import { dig, objectAt, objectsAt, type Json, type JsonObject } from '../../values/json.js'
import { ifAny, type Container } from './container.js'
import { withLabels, withoutLabelRecord, type Labels } from './labels.js'

/** What one task asks of a pod. Whatever it leaves out stays as it is. */
export interface PodRequest {
  name: string
  namespace: string
  labels?: Labels
  replicas?: number
  add?: Container
  /** A container's name, or true for the whole pod. */
  remove?: string | true
  /** How long to wait for a terminating object, before it is created again. */
  goneTimeoutMs?: number
}

const POD = ['spec', 'template', 'spec']

export const containersOf = (deployment: JsonObject | undefined): JsonObject[] =>
  objectsAt(deployment, ...POD, 'containers')

/** The Deployment as it should be, from the one that there is. Undefined if it would have no container. */
export function desiredDeployment(
  live: JsonObject | undefined,
  request: PodRequest,
  warn: (message: string) => void,
): JsonObject | undefined {
  const { name, labels, replicas, add, remove } = request
  if (live && !isDeepStrictEqual(dig(live, 'spec', 'selector'), { matchLabels: { id: name } })) {
    throw new InputError(
      `The Deployment ${name} is not pod_host's: its selector is not just id=${name}. Choose another name.`,
    )
  }
  if (remove === true) return undefined
  let deployment = live ?? emptyDeployment(request)
  if (add) deployment = withContainer(deployment, add, warn)
  if (remove) deployment = withoutContainer(deployment, remove)
  if (labels && !remove) deployment = withLabels(deployment, labels, add?.name)
  if (replicas !== undefined) deployment = withValue(deployment, ['spec', 'replicas'], replicas)
  return containersOf(deployment).length ? withoutUnusedVolumes(deployment, live) : undefined
}

function emptyDeployment({ name, namespace }: PodRequest): JsonObject {
  const labels = { id: name }
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name, namespace, labels },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: {} } },
  }
}

function withContainer(deployment: JsonObject, container: Container, warn: (message: string) => void): JsonObject {
  const containers = containersOf(deployment)
  const old = containers.find(({ name }) => name === container.name)
  const others = containers.filter(each => each !== old)
  let volumes = objectsAt(deployment, ...POD, 'volumes')
  for (const volume of container.volumes) {
    const replaced = volumes.find(({ name }) => name === volume.name)
    if (replaced && !isDeepStrictEqual(replaced, volume) && volumesUsedBy(others).has(volume.name)) {
      warn(`The volume ${volume.name as string} changes for the other containers that mount it too.`)
    }
    volumes = inItsPlace(volumes, volume)
  }
  // Fields that a task cannot give, such as probes and resources, stay.
  const merged = inItsPlace(containers, withoutNulls({ ...old, ...container.fields }))
  return withValue(deployment, POD, { ...objectAt(deployment, ...POD), containers: merged, volumes: ifAny(volumes) })
}

const inItsPlace = (items: JsonObject[], item: JsonObject): JsonObject[] =>
  items.some(({ name }) => name === item.name)
    ? items.map(each => (each.name === item.name ? item : each))
    : [...items, item]

function withoutContainer(deployment: JsonObject, container: string): JsonObject {
  const rest = containersOf(deployment).filter(({ name }) => name !== container)
  return withoutLabelRecord(withValue(deployment, [...POD, 'containers'], rest), container)
}

/** Only what this edit left unused goes: a volume that nothing mounted before is someone else's. */
function withoutUnusedVolumes(deployment: JsonObject, live: JsonObject | undefined): JsonObject {
  const usedIn = (object: JsonObject | undefined): Set<Json | undefined> =>
    volumesUsedBy([...containersOf(object), ...objectsAt(object, ...POD, 'initContainers')])
  const [before, after] = [usedIn(live), usedIn(deployment)]
  const kept = objectsAt(deployment, ...POD, 'volumes').filter(({ name }) => after.has(name) || !before.has(name))
  return withValue(deployment, [...POD, 'volumes'], ifAny(kept))
}

const volumesUsedBy = (containers: JsonObject[]): Set<Json | undefined> =>
  new Set(
    containers
      .flatMap(each => [...objectsAt(each, 'volumeMounts'), ...objectsAt(each, 'volumeDevices')])
      .map(({ name }) => name),
  )
