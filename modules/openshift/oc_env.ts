import { isDeepStrictEqual } from 'node:util'
import { OC_ARGUMENTS, OC_NAMESPACE, OC_STATE, ocReturns } from '../../src/families/openshift/oc/arguments.js'
import { runOcTask } from '../../src/families/openshift/oc/task.js'
import { POD_SPECS } from '../../src/families/openshift/triggers.js'
import { describe, type Target } from '../../src/kube/object/resource.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'
import { withValue, type Path } from '../../src/values/json-edit.js'
import { dig, objectsAt, textAt, type JsonObject } from '../../src/values/json.js'

export default defineModule({
  name: 'oc_env',
  summary: "Set, remove or read the environment variables of a workload's first container",
  arguments: {
    ...OC_STATE,
    ...OC_NAMESPACE,
    kind: { type: 'str', default: 'rc', description: 'dc, rc, or any other kind that has containers.' },
    name: { type: 'str', required: true, description: 'The name of the workload, which must exist.' },
    env_vars: { type: 'strings', description: 'Names and values; absent heeds only the names. Other variables stay.' },
    ...OC_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: ocReturns("The container's env list. absent gives none."),
  examples: `
- oc_env:
    namespace: shop
    kind: dc
    name: web
    env_vars: {LOG_LEVEL: debug}`,

  run: (args, ctx) =>
    runOcTask(args, ctx, async task => {
      const target = await task.named(args.kind, args.name)
      const envOf = (object: JsonObject): JsonObject[] => objectsAt(object, ...envPath(target, object))
      if (args.state === 'list') return envOf(await task.existing(target))

      const given = new Map(Object.entries(args.env_vars ?? {}))
      const edited = await task.edit(target, live => {
        const env =
          args.state === 'present'
            ? withVariables(envOf(live), given)
            : envOf(live).filter(each => !given.has(textAt(each, 'name') ?? ''))
        return isDeepStrictEqual(env, envOf(live)) ? live : withValue(live, envPath(target, live), env)
      })
      return args.state === 'present' ? envOf(edited) : undefined
    }),
})

function envPath(target: Target, object: JsonObject): Path {
  const container = POD_SPECS.map(spec => [...spec, 'containers', 0]).find(path => dig(object, ...path))
  if (!container) throw new InputError(`${describe(target)} has no containers. Check the kind.`)
  return [...container, 'env']
}

/** Each keeps its place, since a later value may refer to it. */
function withVariables(env: JsonObject[], given: Map<string, string>): JsonObject[] {
  const updated = env.map(variable => {
    const value = given.get(textAt(variable, 'name') ?? '')
    const isSet = value === undefined || (!variable.valueFrom && (variable.value ?? '') === value)
    return isSet ? variable : { name: variable.name, value }
  })
  const added = [...given].filter(([name]) => !env.some(variable => variable.name === name))
  return [...updated, ...added.map(([name, value]) => ({ name, value }))]
}
