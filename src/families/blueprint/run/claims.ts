import { InputError, messageOf } from '../../../values/input-error.js'
import { canonicalJson, type JsonObject } from '../../../values/json.js'
import type { Subject, Wanted } from '../drivers/driver.js'
import { DRIVERS, moduleFor } from '../drivers/index.js'
import { WRITE } from '../parse/built-in-types.js'
import type { Instance } from '../plan/instances.js'
import { installSteps } from '../plan/lifecycle-steps.js'
import { holdsUnknown } from '../plan/unknown.js'
import type { Deployment } from './deployment.js'

/** A resource that an instance of today's blueprint names. */
export interface Claim extends Wanted {
  instance: Instance
  driver: string | undefined
  login: JsonObject
  subject: Subject
}

/** The resources that the instances name, as far as that is known before anything runs. It contacts nothing. */
export async function claimsOf(instances: Instance[], deployment: Deployment): Promise<Claim[]> {
  const claims: Claim[] = []
  for (const instance of instances) {
    const name = moduleFor(instance.node.type.lineage)
    const driver = DRIVERS.get(name)
    if (!driver || !installSteps(instance).some(({ operation }) => operation.implementation === WRITE)) continue
    const subject = deployment.subjectOf(instance)
    try {
      const common = { instance, subject, driver: name, login: driver.loginOf(subject) }
      const wanted = await driver.wantedBy(subject, deployment)
      claims.push(...wanted.filter(({ where }) => !holdsUnknown(where)).map(each => ({ ...each, ...common })))
    } catch (error) {
      if (!holdsUnknown(subject.properties)) throw errorAt(instance.node.name, instance, error)
    }
  }
  return claims
}

/** Two instances that write one resource would undo each other on every run. */
export function refuseDuplicates(claims: Claim[]): void {
  const writers = new Map<string, Claim>()
  for (const claim of claims.filter(({ subject }) => !subject.properties.use_external_resource)) {
    const { instance, driver, where, login, settings } = claim
    const key = canonicalJson([driver ?? '', where, login.configuration ?? null])
    const rival = writers.get(key)
    writers.set(key, claim)
    if (!rival || rival.instance === instance) continue
    const isSibling = rival.instance.node === instance.node
    if (!isSibling && canonicalJson(rival.settings) === canonicalJson(settings)) continue
    const resource = DRIVERS.get(driver)?.describe(where)
    throw instance.node.yaml.error(
      isSibling
        ? `Every instance of '${instance.node.name}' would be ${resource}. Put {get_attribute: [SELF, node_instance_index]} in its name.`
        : `The nodes '${rival.instance.node.name}' and '${instance.node.name}' both define ${resource}. Rename one.`,
    )
  }
}

/** Refuses a node whose type now has another driver, to which its recorded names would mean other resources. */
export function refuseChangedKinds({ state, instances }: Deployment): void {
  for (const [id, { driver, resources }] of state.records) {
    const node = instances.get(id)?.node
    const made = resources.find(({ status }) => status !== 'external')
    if (!node || !made || driver === moduleFor(node.type.lineage)) continue
    throw node.yaml.error(
      `The node '${node.name}' is now a ${node.type.name}, and still has ${DRIVERS.get(driver)?.describe(made.where)}. ` +
        'Rename the node to have that deleted, or give it back its former type.',
    )
  }
}

/** An error with the location of the node that it happened to. */
export const errorAt = (label: string, instance: Instance | undefined, error: unknown): InputError =>
  new InputError(`${label}: ${messageOf(error)}`, instance?.node.yaml.location)
