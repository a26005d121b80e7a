import uniqBy from 'lodash/uniqBy.js'
import { InputError } from '../../values/input-error.js'
import type { JsonObject } from '../../values/json.js'

/** From the nearest to the widest. `node` stands apart: it opens the port on the node that runs the pod. */
export const SCOPES = ['host', 'internal', 'cloud', 'public', 'node'] as const
export type Scope = (typeof SCOPES)[number]

export interface Port {
  port: number
  protocol: string
  scope: Scope
}

/** A container as a task gives it. */
export interface GivenContainer {
  name: string
  image?: string
  commands?: string[]
  env?: Record<string, string>
  ports?: { port: number; protocol: string; scope: string }[]
  volumes: { mountPath: string; name: string; type: string; path?: string }[]
}

export interface Container {
  name: string
  /** The fields of the pod's container that a task owns. One that is undefined is to be removed. */
  fields: JsonObject
  volumes: JsonObject[]
  ports: Port[]
}

export function containerOf(given: GivenContainer): Container {
  const name = lowerCaseName(given.name, 'container')
  if (!given.image) throw new InputError(`The container ${name} has no image. Give container.image.`)
  const ports = (given.ports ?? []).map(({ port, protocol, scope }) => ({
    port,
    protocol: oneOf(['TCP', 'UDP', 'SCTP'], protocol, 'protocol'),
    scope: oneOf(SCOPES, scope, 'scope'),
  }))
  const mounts = given.volumes.map(({ name, mountPath }) => ({ name: lowerCaseName(name, 'volume'), mountPath }))
  const fields = {
    name,
    image: given.image,
    // The image keeps its entrypoint, as with `docker run IMAGE COMMAND`.
    args: ifAny(given.commands ?? []),
    env: ifAny(Object.entries(given.env ?? {}).map(([name, value]) => ({ name, value: value || undefined }))),
    ports: ifAny(containerPorts(ports)),
    volumeMounts: ifAny(mounts),
  }
  return { name, fields, volumes: volumesOf(given), ports }
}

/** Any other character is refused and not replaced, since `a_b` and `a-b` would then be one. */
export function lowerCaseName(given: string, what: string): string {
  const name = given.toLowerCase()
  if (/^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/.test(name)) return name
  throw new InputError(
    `'${given}' cannot name a ${what}. Use up to 63 letters, digits and hyphens, with no hyphen at either end.`,
  )
}

export const portName = ({ port, protocol }: Port): string => `${protocol.toLowerCase()}-${port}`

export const ifAny = <Item>(items: Item[]): Item[] | undefined => (items.length ? items : undefined)

/** A port may be listed once for each of its scopes. */
function containerPorts(ports: Port[]): JsonObject[] {
  const onNode = new Set(ports.filter(({ scope }) => scope === 'node').map(portName))
  return uniqBy(ports, portName).map(each => ({
    containerPort: each.port,
    protocol: each.protocol,
    hostPort: onNode.has(portName(each)) ? each.port : undefined,
  }))
}

function volumesOf({ volumes }: GivenContainer): JsonObject[] {
  const paths = new Map<string, string | undefined>()
  for (const { mountPath, name, type, path } of volumes) {
    const isHostDir = oneOf(['HostDir', 'TempVolume'], type, 'volume type') === 'HostDir'
    if (isHostDir && !path) throw new InputError(`The HostDir at ${mountPath} needs a path on the node.`)
    if (!isHostDir && path) throw new InputError(`The TempVolume at ${mountPath} takes no path. Use type: HostDir.`)
    const key = name.toLowerCase()
    if (paths.has(key) && paths.get(key) !== (path || undefined))
      throw new InputError(`Two different volumes are named ${key}. Rename one.`)
    paths.set(key, path || undefined)
  }
  return Array.from(paths, ([name, path]) => (path ? { name, hostPath: { path, type: '' } } : { name, emptyDir: {} }))
}

function oneOf<Choice extends string>(choices: readonly Choice[], given: string, what: string): Choice {
  const found = choices.find(choice => choice.toLowerCase() === given.toLowerCase())
  if (!found) throw new InputError(`'${given}' is not a ${what}. Use one of ${choices.join(', ')}.`)
  return found
}
