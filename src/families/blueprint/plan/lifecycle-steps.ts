import type { Operation } from '../parse/operations.js'
import type { Scope } from './instances.js'
import type { Instance } from './instances.js'

const INSTALL = `validation.create lifecycle.precreate lifecycle.create relationship_lifecycle.preconfigure
  lifecycle.configure relationship_lifecycle.postconfigure lifecycle.start monitoring_agent.install
  monitoring_agent.start lifecycle.poststart monitoring.start relationship_lifecycle.establish`.split(/\s+/)
const UNINSTALL = `validation.delete monitoring.stop lifecycle.prestop monitoring_agent.stop monitoring_agent.uninstall
  lifecycle.stop relationship_lifecycle.unlink lifecycle.delete lifecycle.postdelete`.split(/\s+/)

/** One operation on one instance, or on one of its links. */
export interface LifecycleStep {
  /** Such as `create`, `monitoring.start` or `establish source db_4k2j9x`. The state file knows the step by it. */
  key: string
  /** With its interface. */
  name: string
  operation: Operation
  scope: Scope
  /** The instance on whose machine an agent would run it. */
  runsOn: Instance
}

export const installSteps = (instance: Instance): LifecycleStep[] => stepsOf(instance, INSTALL, instance.links)
export const uninstallSteps = (instance: Instance): LifecycleStep[] =>
  stepsOf(instance, UNINSTALL, instance.links.toReversed())

function stepsOf(instance: Instance, names: string[], links: Instance['links']): LifecycleStep[] {
  const { population } = instance
  return names.flatMap((short): LifecycleStep[] => {
    const [name, word] = [`cloudify.interfaces.${short}`, short.replace(/^\w*lifecycle\./, '')]
    if (!short.startsWith('relationship')) {
      const operation = instance.node.operations.get(name)
      const scope = { population, SELF: instance }
      return operation?.implementation ? [{ key: word, name, operation, scope, runsOn: instance }] : []
    }
    return links.flatMap(({ relationship, target }) => {
      // Two relationships may lead to one node.
      const twin = instance.node.relationships.filter(each => each.target === target.node).indexOf(relationship)
      return (['source', 'target'] as const).flatMap(side => {
        const operation = relationship.operations[side].get(name)
        const key = `${word} ${side} ${target.id}${twin ? ` ${twin + 1}` : ''}`
        const scope = { population, SOURCE: instance, TARGET: target }
        const runsOn = side === 'source' ? instance : target
        return operation?.implementation ? [{ key, name, operation, scope, runsOn }] : []
      })
    })
  })
}
