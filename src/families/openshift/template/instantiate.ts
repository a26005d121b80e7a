import { isDeepStrictEqual } from 'node:util'
import type { Cluster } from '../../../kube/cluster.js'
import { manifestsIn, place, type Placed } from '../../../kube/object/manifests.js'
import { describe, nameOf, namespaceOf } from '../../../kube/object/resource.js'
import { withoutExported } from '../../../kube/object/server-fields.js'
import type { findToDelete } from '../../../kube/unserved.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'
import { dig, textAt, type JsonObject } from '../../../values/json.js'
import { toServedApi } from '../equivalents.js'
import { withModernGroup } from '../legacy-kinds.js'
import { getVisible } from '../projects.js'
import { markedIn, markerFor } from './markers.js'
import { findMoved } from './moved-values.js'
import { markSecrets, requireAll, resolveParameters, secretParameters, type ResolvedParameters } from './parameters.js'
import { processTemplate, type ParameterValues } from './process.js'
import { readBack, type Pair, type Recovered } from './read-back.js'
import type { OpenShiftTemplate, Parameter } from './template.js'

/** A template with its parameters' values, for one namespace. */
export interface Instance extends ResolvedParameters {
  template: OpenShiftTemplate
  namespace: string
}

/** Resolves the parameters and marks the secret ones. `argument` is where the task gives them. */
export function instanceOf(
  template: OpenShiftTemplate,
  given: ParameterValues,
  { namespace, state, argument }: Record<'namespace' | 'state' | 'argument', string>,
  ctx: ModuleContext,
): Instance {
  const instance = { ...resolveParameters(template, given), template, namespace }
  markSecrets(ctx, template, instance.values)
  ctx.files.doubts.unknowns?.add(instance.generated.map(({ name }) => instance.values.get(name)))
  // To delete objects, only the parameters that name them are needed.
  requireAll(state === 'absent' ? namingParameters(instance, instance.missing) : instance.missing, argument)
  return instance
}

/** A diff would show the values being replaced, and they are as secret as the new ones. */
export async function markLiveSecrets(cluster: Cluster, instance: Instance, ctx: ModuleContext): Promise<void> {
  const { template } = instance
  if (ctx.diffMode) markSecrets(ctx, template, (await liveValues(cluster, instance, secretParameters(template))).values)
}

/** The objects to store: Lists opened, and without what an export from another cluster leaves in them. */
export function manifestsOf({ template }: Instance, values: ParameterValues): JsonObject[] {
  const objects = manifestsIn(processTemplate(template, values), 'The template')
  return objects.map(object => withoutExported(withModernGroup(object)))
}

export const markedManifests = (instance: Instance, parameters: Parameter[]): JsonObject[] =>
  manifestsOf(instance, new Map([...instance.values, ...parameters.map(each => [each.name, markerFor(each)] as const)]))

/** Those of `parameters` that say which object is meant. */
export function namingParameters(instance: Instance, parameters: Parameter[]): Parameter[] {
  if (parameters.length === 0) return []
  const identity = (object: JsonObject): JsonObject => ({
    kind: object.kind,
    name: nameOf(object),
    namespace: dig(object, 'metadata', 'namespace'),
  })
  const names = markedIn(markedManifests(instance, parameters).map(identity))
  return parameters.filter(({ name }) => names.includes(name))
}

/** Refuses, before any request, what a later run could not find again. */
export function requireStableNames(instance: Instance): void {
  const names = namingParameters(instance, instance.generated)
    .map(({ name }) => name)
    .join(', ')
  if (names) {
    throw new InputError(
      `The generated parameter ${names} is part of an object's name, so it cannot be read back, and no later run ` +
        "could find that object. Give it a value in 'params'.",
    )
  }
  const nameless = manifestsOf(instance, instance.values).find(object => !dig(object, 'metadata', 'name'))
  if (nameless) throw new InputError(`A ${textAt(nameless, 'kind')} in the template has no metadata.name. Give it one.`)
}

/** Pairs a manifest with its address. One whose kind is not served has none. */
export async function locate(
  cluster: Cluster,
  given: JsonObject,
  namespace: string,
  find: typeof findToDelete = (on, apiVersion, kind) => on.find(apiVersion, kind),
): Promise<Placed | undefined> {
  const manifest = await toServedApi(cluster, given, namespace)
  const resource = await find(cluster, textAt(manifest, 'apiVersion'), textAt(manifest, 'kind') ?? '', {
    name: nameOf(manifest),
    namespace: namespaceOf(manifest) ?? namespace,
  })
  return resource && place(resource, manifest, namespace)
}

/** The values that `parameters` have on the cluster now. */
async function liveValues(cluster: Cluster, instance: Instance, parameters: Parameter[]): Promise<Recovered> {
  if (parameters.length === 0) return { values: new Map(), unreadable: [], ambiguous: [] }
  return readBack(parameters, await pairsOf(cluster, instance, parameters, marked => markedIn(marked).length > 0))
}

async function pairsOf(
  cluster: Cluster,
  instance: Instance,
  parameters: Parameter[],
  isWanted: (marked: JsonObject) => boolean,
): Promise<Pair[]> {
  const manifests = manifestsOf(instance, instance.values)
  const pairs = markedManifests(instance, parameters).map(async (marked, n) => {
    const placed = isWanted(marked) ? await locate(cluster, manifests[n] ?? {}, instance.namespace) : undefined
    return { marked, live: placed && (await getVisible(cluster, placed.target)) }
  })
  return Promise.all(pairs)
}

/** The template's values, with each generated one as it already is on the cluster. */
export async function stableValues(
  cluster: Cluster,
  instance: Instance,
  argument: string,
): Promise<Map<string, string>> {
  const { values, unreadable, ambiguous } = await liveValues(cluster, instance, instance.generated)
  if (unreadable.length) {
    throw new InputError(
      `The generated parameter ${unreadable.join(', ')} is in use but cannot be read back, because the text around ` +
        `it has changed. Give its present value in '${argument}' for this run; a new one is never drawn in its place.`,
    )
  }
  for (const name of ambiguous) {
    cluster.warn(
      `The generated parameter ${name} was read back from a whole field, of which only a part has the generated form. ` +
        `If the template once had other text in that field, give the value in '${argument}' for one run.`,
    )
  }
  const stable = new Map([...instance.values, ...values])
  const unseen = instance.generated.filter(({ name }) => !values.has(name))
  return new Map([...stable, ...(await movedValues(cluster, { ...instance, values: stable }, unseen, argument))])
}

/** The values of those `parameters` that the template had under another key. */
async function movedValues(
  cluster: Cluster,
  instance: Instance,
  parameters: Parameter[],
  argument: string,
): Promise<Map<string, string>> {
  const inUse = parameters.length ? markedIn(markedManifests(instance, parameters)) : []
  const sought = parameters.filter(({ name }) => inUse.includes(name))
  if (sought.length === 0) return new Map()
  const hasFixedName = (marked: JsonObject): boolean => Boolean(nameOf(marked)) && !markedIn(nameOf(marked)).length
  const pairs = await pairsOf(cluster, instance, sought, hasFixedName)
  // Another run may have stored them since the first look.
  const late = readBack(sought, pairs).values
  const unseen = sought.filter(({ name }) => !late.has(name))
  const { values, suspects } = findMoved(unseen, pairs, [...instance.values.values(), ...late.values()])
  for (const [name, fields] of suspects)
    throw new InputError(
      `The generated parameter ${name} is not where the template has it, and may be in ${fields.join(' or ')}, which ` +
        `the template no longer has. Give its value in '${argument}' for this run; a new one is never drawn in its place.`,
    )
  for (const name of values.keys())
    cluster.warn(`The generated parameter ${name} keeps the value of a key that the template no longer has.`)
  return new Map([...late, ...values])
}

/** Two different manifests for one object would undo each other on every run. */
export function requireDistinct(all: Placed[]): void {
  const seen = new Map<string, JsonObject>()
  for (const { target, manifest } of all) {
    const key = `${target.resource.group} ${describe(target)}`
    if (!isDeepStrictEqual(seen.get(key) ?? manifest, manifest)) {
      throw new InputError(`The template defines ${describe(target)} twice, differently. Remove one.`)
    }
    seen.set(key, manifest)
  }
}
