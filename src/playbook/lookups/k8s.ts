import path from 'node:path'
import type { ModuleResult } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import { fromJson, listAt, objectAt, objectsAt, textAt, type Json, type JsonObject } from '../../values/json.js'
import { toText } from '../../values/text.js'
import type { Dict, Value } from '../../values/value.js'
import { readManifests } from '../../yaml/manifest.js'
import type { Lookup, LookupContext } from './define.js'
import { readOptions, type Options } from './options.js'
import { localPath } from './search-path.js'

const OPTIONS = {
  cluster_info: { type: 'str', choices: ['api_groups', 'version'] },
  api_version: { type: 'str', default: 'v1' },
  kind: { type: 'str' },
  resource_name: { type: 'str' },
  namespace: { type: 'str' },
  label_selector: { type: 'str' },
  field_selector: { type: 'str' },
  resource_definition: { type: 'dict' },
  src: { type: 'str' },
  include_uninitialized: { type: 'bool' },
} as const

type K8sOptions = Options<typeof OPTIONS>
type Read = (module: string, args: JsonObject) => Promise<ModuleResult>

/** Reads through the modules, so that in check mode it sees the forecast as a task does. */
export const k8s: Lookup = async (_terms, given, context, engine) => {
  const { connection, rest } = await splitOffConnection(given, context)
  const options = readOptions('k8s', OPTIONS, rest, context, engine)
  const read: Read = async (module, args) => {
    const result = await context.invoke(
      `kubernetes.core.${module}`,
      new Map([...connection, ...(fromJson(args) as Dict)]),
    )
    if (result.failed) throw new InputError(toText(fromJson(result.msg)))
    for (const warning of [result.warnings ?? []].flat()) engine.host.warn(toText(fromJson(warning)))
    return result
  }
  const found = options.cluster_info
    ? [clusterInfo(options.cluster_info, await read('k8s_cluster_info', {}))]
    : await findObjects(options, context, read)
  return found.map(each => fromJson(each))
}

async function splitOffConnection(given: Dict, context: LookupContext): Promise<{ connection: Dict; rest: Dict }> {
  const [connection, rest]: [Dict, Dict] = [new Map(), new Map()]
  const specs = Object.entries(await context.argumentsOf('kubernetes.core.k8s_cluster_info'))
  const located = (value: Value): Value =>
    typeof value === 'string' && value
      ? value
          .split(path.delimiter)
          .map(name => name && localPath(name, context))
          .join(path.delimiter)
      : value
  for (const [key, value] of given) {
    const [name, spec] = specs.find(([each, { aliases = [] }]) => [each, ...aliases].includes(String(key))) ?? []
    if (name) connection.set(name, name === 'kubeconfig' || spec?.type === 'path' ? located(value) : value)
    else rest.set(key, value)
  }
  return { connection, rest }
}

function clusterInfo(topic: 'api_groups' | 'version', info: ModuleResult): Json {
  if (topic === 'version') return objectAt(info, 'version', 'server')
  // A group that is down is installed all the same.
  const versions = [...Object.keys(objectAt(info, 'apis')), ...(listAt(info, 'unavailable_apis') as string[])]
  return [...new Set(versions.map(version => version.replace(/\/?[^/]*$/, '')))]
}

async function findObjects(options: K8sOptions, context: LookupContext, read: Read): Promise<JsonObject[]> {
  const file = options.src && localPath(options.src, context)
  const definitions = [options.resource_definition, file && readManifests(context.readText(file), file).find(Boolean)]
  const defined = (...field: string[]): string | undefined =>
    definitions.map(each => textAt(each, ...field)).find(Boolean)
  const kind = defined('kind') ?? options.kind
  if (!kind) throw new InputError("no Kind specified. Give 'kind', or an object as 'resource_definition' or 'src'.")
  const name = defined('metadata', 'name') ?? options.resource_name
  const namespace = defined('metadata', 'namespace') ?? options.namespace
  const result = await read('k8s_info', {
    api_version: defined('apiVersion') ?? options.api_version,
    kind,
    name,
    namespace,
    label_selectors: options.label_selector ? [options.label_selector] : [],
    field_selectors: options.field_selector ? [options.field_selector] : [],
  })
  if (!result.api_found) throw new InputError(`${textAt(result, 'msg')}. Check both, and that its CRD is installed.`)
  // Unlike k8s_info, the lookup does not seek a name through every namespace.
  return objectsAt(result, 'resources').filter(object => !name || namespace || !textAt(object, 'metadata', 'namespace'))
}
