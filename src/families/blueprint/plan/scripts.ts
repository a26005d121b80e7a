import path from 'node:path'
import type { Files } from '../../../machine/files/files.js'
import { COERCIONS } from '../../../module/coerce.js'
import { dig, objectAt, stringifyJson, textAt, toJson, type JsonObject } from '../../../values/json.js'
import { toText } from '../../../values/text.js'
import { Float } from '../../../values/value.js'
import { COMPUTE, REMOVE, WRITE } from '../parse/built-in-types.js'
import type { Evaluator } from './functions.js'
import { containerOf, type Instance } from './instances.js'
import type { LifecycleStep } from './lifecycle-steps.js'
import { UNKNOWN } from './unknown.js'

const RUNNER = 'script.script_runner.tasks.run'

/** All that running a script takes. It is plain data, so that the state file can keep it for a node that is taken out. */
export interface ScriptCall extends JsonObject {
  key: string
  name: string
  /** From the blueprint's folder. */
  script: string
  inputs: JsonObject
  /** Where an input's text is not its JSON's, as for 1.0. */
  spellings?: JsonObject
  max_retries?: number
  retry_interval?: number
  /** The other end, for an operation of a relationship. */
  target?: string
}

export const isScript = ({ operation }: LifecycleStep): boolean => ![WRITE, REMOVE].includes(operation.implementation)

/** The script of a step. Undefined if the implementation names no file, and so some plugin's code. */
function scriptOf(step: LifecycleStep, inputs: JsonObject, folder: string, files: Files): string | undefined {
  const { implementation, yaml } = step.operation
  const name = implementation === RUNNER ? (textAt(inputs, 'script_path') ?? '') : implementation
  const found = [folder, path.dirname(yaml.location?.file ?? folder)]
    .map(start => path.resolve(start, name))
    .find(file => files.stat(file)?.isFile())
  return found && path.relative(folder, found)
}

export function callOf(step: LifecycleStep, evaluator: Evaluator, folder: string, files: Files): ScriptCall {
  const { key, name, operation, scope } = step
  const inputs: JsonObject = {}
  let spellings: JsonObject | undefined
  for (const [input, yaml] of operation.inputs) {
    if (!yaml) throw operation.yaml.error(`The operation ${name} lacks its required input '${input}'.`)
    const value = evaluator.evaluate(yaml, scope)
    inputs[input] = toJson(value)
    if (value instanceof Float && toText(value) !== stringifyJson(value.value))
      spellings = { ...spellings, [input]: toText(value) }
  }
  const [max_retries, retry_interval] = ['max_retries', 'retry_interval'].map(setting => {
    const yaml = operation.settings.get(setting)
    const value = yaml ? evaluator.evaluate(yaml, scope) : UNKNOWN
    const number = COERCIONS.float(value, {})
    if (yaml && value !== UNKNOWN && number === undefined) throw yaml.error(`${setting} must be a number.`)
    return number as number | undefined
  })
  const script = scriptOf(step, inputs, folder, files) ?? ''
  return { key, name, script, inputs, spellings, max_retries, retry_interval, target: scope.TARGET?.id }
}

/** Why a step cannot run here, if it cannot. */
export function obstacleTo(step: LifecycleStep, call: ScriptCall, evaluator: Evaluator): string | undefined {
  const { implementation, settings } = step.operation
  const setting = settings.get('executor')
  const executor = setting ? toText(evaluator.evaluate(setting, step.scope)) : 'auto'
  if (!['auto', 'host_agent', 'central_deployment_agent', UNKNOWN].includes(executor))
    return `has the unknown executor '${executor}'. Use central_deployment_agent.`
  const host = executor === 'auto' ? hostOf(step.runsOn) : undefined
  if (executor === 'host_agent' || (host && hasAgent(evaluator.properties(host)))) {
    return (
      `needs an agent on ${host ? `the VM '${host.node.name}'` : 'a VM (host_agent)'}, and trueup installs none. ` +
      "If it can run on this machine, give it 'executor: central_deployment_agent'."
    )
  }
  if (call.script) return undefined
  return /^\w+(\.\w+){2,}$/.test(implementation) && implementation !== RUNNER
    ? 'is the code of a plugin, which trueup cannot run. Use a script.'
    : "names no file in the blueprint's folder."
}

function hostOf(instance: Instance): Instance | undefined {
  if (instance.node.type.lineage.includes(COMPUTE)) return instance
  const container = containerOf(instance)
  return container && hostOf(container)
}

const hasAgent = (properties: JsonObject): boolean =>
  dig(objectAt(properties, 'agent_config'), 'install_method') !== 'none' && properties.install_agent !== false
