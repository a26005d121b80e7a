import type { ModuleContext, ModuleResult } from '../../../module/define.js'
import { isObject, type JsonObject } from '../../../values/json.js'
import type { DriverContext, Subject } from '../drivers/driver.js'
import { DRIVERS, moduleFor } from '../drivers/index.js'
import type { Blueprint } from '../parse/blueprint.js'
import { REMOVE, WRITE } from '../parse/built-in-types.js'
import type { Request } from '../plan/blueprint-plan.js'
import { Evaluator } from '../plan/functions.js'
import type { Instance } from '../plan/instances.js'
import { installSteps, uninstallSteps, type LifecycleStep } from '../plan/lifecycle-steps.js'
import { callOf, isScript, type ScriptCall } from '../plan/scripts.js'
import type { InstanceRecord } from '../state/format.js'
import type { State } from '../state/state.js'

/** What one run knows as it goes. */
export class Deployment implements DriverContext {
  readonly evaluator: Evaluator
  readonly folder: string
  /** The instances whose nodes are in the blueprint, whether they stay or go. */
  readonly instances = new Map<string, Instance>()
  /** What the modules found. It is read afresh on each run, and never stored. */
  readonly observed = new Map<string, JsonObject>()
  /** The instances that lack attributes which a real run would have by now. */
  readonly partial = new Set<string>()
  readonly changed = new Set<string>()
  readonly diffs = new Map<string, JsonObject[]>()

  constructor(
    blueprint: Blueprint,
    readonly request: Request,
    readonly state: State,
    readonly ctx: ModuleContext,
  ) {
    this.folder = blueprint.folder
    this.evaluator = new Evaluator(blueprint, request, ({ id }) => ({
      values: this.attributesOf(id),
      isPartial: this.partial.has(id),
    }))
  }

  attributesOf(id: string): JsonObject {
    return { ...this.observed.get(id), ...this.state.records.get(id)?.runtime_properties }
  }

  propertiesOf(id: string): JsonObject {
    const instance = this.instances.get(id)
    return instance ? this.evaluator.properties(instance) : (this.state.records.get(id)?.properties ?? {})
  }

  callOf(step: LifecycleStep): ScriptCall {
    return callOf(step, this.evaluator, this.folder, this.ctx.files)
  }

  subjectOf(instance: Instance): Subject {
    // As in the plugins, the inputs of the operation that makes a resource win over the node's properties.
    const step = installSteps(instance).find(({ operation }) => operation.implementation === WRITE)
    const inputs = step && this.callOf(step).inputs
    return {
      id: instance.id,
      lineage: instance.node.type.lineage,
      properties: { ...this.evaluator.properties(instance), ...inputs },
      attributes: this.attributesOf(instance.id),
      related: () =>
        instance.links.map(({ relationship, target }) => ({
          relationship: relationship.type,
          subject: this.subjectOf(target),
        })),
    }
  }

  loginOf(instance: Instance): JsonObject | undefined {
    return DRIVERS.get(moduleFor(instance.node.type.lineage))?.loginOf(this.subjectOf(instance))
  }

  /** Updates a record with all that an uninstall would need if the node were gone by then. */
  describe(instance: Instance, earlier: InstanceRecord | undefined): InstanceRecord {
    const { node } = instance
    const teardown = uninstallSteps(instance).flatMap((step): InstanceRecord['teardown'] => {
      if (isScript(step)) return [this.callOf(step)]
      return step.operation.implementation === REMOVE ? ['remove'] : []
    })
    return Object.assign(earlier ?? { resources: [], scripts: {}, runtime_properties: {} }, {
      node: node.name,
      type: node.type.name,
      copies: Object.fromEntries(instance.copies),
      after: instance.links.map(({ target }) => target.id),
      driver: moduleFor(node.type.lineage),
      login: this.loginOf(instance),
      teardown,
      properties: teardown.some(isObject) ? this.evaluator.properties(instance) : undefined,
    })
  }

  /** Takes note of what a module or script did for an instance. */
  note(id: string, { changed, diff }: ModuleResult): void {
    if (!changed) return
    this.changed.add(id)
    this.diffs.set(id, [...(this.diffs.get(id) ?? []), ...[diff].flat().filter(isObject)])
  }

  /** For a change that has no before and after. */
  announce(id: string, what: string): void {
    const header = `${id}: ${what}`
    this.note(id, { changed: true, diff: { before_header: header, after_header: header, prepared: header } })
  }
}
