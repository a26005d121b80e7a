import { InputError, messageOf } from '../../../values/input-error.js'
import type { JsonObject } from '../../../values/json.js'
import type { Driver, Wanted } from '../drivers/driver.js'
import { DRIVERS } from '../drivers/index.js'
import type { Instance } from '../plan/instances.js'
import { holdsUnknown } from '../plan/unknown.js'
import type { InstanceRecord, Resource } from '../state/format.js'
import type { Deployment } from './deployment.js'

/** Says whether something that stays still names a resource, which is then not to be deleted. */
export type Spared = (driver: string | undefined, where: JsonObject) => boolean

/** Makes an instance's resources match its node. Gives those of the record that it no longer names. */
export async function writeResources(
  instance: Instance,
  record: InstanceRecord,
  deployment: Deployment,
): Promise<Resource[]> {
  const { id } = instance
  const driver = DRIVERS.get(record.driver)
  if (!driver) return []
  const subject = deployment.subjectOf(instance)
  const login = driver.loginOf(subject)
  const isOpen = (value: JsonObject | Wanted[]): boolean =>
    deployment.ctx.checkMode && holdsUnknown(value as JsonObject)
  const wanted = isOpen(subject.properties) || isOpen(login) ? undefined : await driver.wantedBy(subject, deployment)
  if (!wanted || isOpen(wanted)) {
    deployment.partial.add(id)
    deployment.announce(id, 'not checked, since it needs a value that only a real run will give')
    return []
  }

  const [found, current]: [JsonObject[], Resource[]] = [[], []]
  const owner = { id, driver, login, record, properties: subject.properties }
  for (const each of wanted) {
    const [object, resource] = await writeOne(each, owner, deployment)
    found.push(object)
    current.push(resource)
  }
  deployment.observed.set(id, driver.attributesOf(found))
  if (deployment.ctx.checkMode && deployment.changed.has(id)) deployment.partial.add(id)
  return record.resources.filter(resource => !current.includes(resource))
}

interface Owner {
  id: string
  driver: Driver
  login: JsonObject
  record: InstanceRecord
  properties: JsonObject
}

async function writeOne(wanted: Wanted, owner: Owner, deployment: Deployment): Promise<[JsonObject, Resource]> {
  const { id, driver, login, record, properties } = owner
  const { ctx, state } = deployment
  const earlier = record.resources.find(({ where }) => driver.maybeSame(where, wanted.where))
  const remember = (where: JsonObject, status: Resource['status']): Resource => {
    const known = record.resources.find(each => each.where === wanted.where) ?? earlier
    const resource = Object.assign(known ?? {}, { where, status })
    if (!known) record.resources.push(resource)
    return resource
  }
  const isExternal = properties.use_external_resource === true
  const isOurs = !isExternal && earlier !== undefined && earlier.status !== 'external'
  const live = isOurs ? undefined : await driver.read(wanted.where, login, deployment)
  const label = driver.describe(wanted.where)

  if (isExternal) {
    if (live) return [live, remember(wanted.where, 'external')]
    if (!properties.create_if_missing)
      throw new InputError(`It has use_external_resource, but ${label} does not exist.`)
  } else if (live) {
    if (properties.use_if_exists === false) throw new InputError(`It has 'use_if_exists: false', and ${label} exists.`)
    ctx.warn(`${id} takes over ${label}, which exists but is not in the state file. An uninstall will delete it.`)
  } else if (!isOurs) {
    remember(wanted.where, 'pending')
    await state.save()
  }
  const { result, found, where } = await driver.write(wanted, login, deployment)
  deployment.note(id, result)
  return [found, remember(where, isExternal ? 'external' : 'owned')]
}

/** Deletes these resources of a record, last first, and forgets them. */
export async function removeResources(
  id: string,
  record: InstanceRecord,
  resources: Resource[],
  isSpared: Spared,
  deployment: Deployment,
): Promise<void> {
  const driver = DRIVERS.get(record.driver)
  for (const resource of resources.toReversed()) {
    const { where, status } = resource
    if (driver && status !== 'external' && record.teardown.includes('remove') && !isSpared(record.driver, where)) {
      try {
        deployment.note(id, await driver.remove(where, record.login ?? {}, deployment))
      } catch (error) {
        // Otherwise the mistake that made its create fail, such as a wrong zone, would block every later run.
        if (status !== 'pending' || deployment.ctx.signal.aborted || deployment.request.isUninstall) throw error
        deployment.ctx.warn(`${id} forgets ${driver.describe(where)}, which it had failed to make: ${messageOf(error)}`)
      }
    }
    record.resources = record.resources.filter(each => each !== resource)
    await deployment.state.save()
  }
}

/** Reads an instance's resources, for the scripts that want their attributes. */
export async function observe(id: string, record: InstanceRecord, deployment: Deployment): Promise<void> {
  const driver = DRIVERS.get(record.driver)
  const made = record.resources.filter(({ status }) => status !== 'pending')
  const found = await Promise.all(made.map(async ({ where }) => driver?.read(where, record.login ?? {}, deployment)))
  deployment.observed.set(id, driver?.attributesOf(found.filter(each => each !== undefined)) ?? {})
}

export const sparing =
  (kept: { driver?: string | undefined; where: JsonObject }[]): Spared =>
  (driver, where) =>
    kept.some(each => each.driver === driver && DRIVERS.get(driver)?.maybeSame(each.where, where))
