import type { Cluster } from '../../../kube/cluster.js'
import { nameOf, namespaceOf } from '../../../kube/object/resource.js'
import { InputError } from '../../../values/input-error.js'
import type { JsonObject } from '../../../values/json.js'
import { markedManifests, stableValues, type Instance } from './instantiate.js'
import type { ParameterValues } from './process.js'
import { readBack } from './read-back.js'

/** Sees each live object before it is written or passed over, and throws to stop that. */
export type Guard = (live: JsonObject) => void

/**
 * Runs `write` with the template's stable values. Two first runs at once each draw their own: the one that then meets the
 * other's value in an object stops there, and starts again with it. Gives the outcome of each try.
 */
export async function withStableValues<Outcome>(
  cluster: Cluster,
  instance: Instance,
  argument: string,
  write: (values: ParameterValues, guard: Guard) => Promise<Outcome>,
): Promise<Outcome[]> {
  const outcomes: Outcome[] = []
  // Each new try starts with at least one more value that is stored.
  for (let tries = 0; tries <= instance.generated.length; tries++) {
    const values = await stableValues(cluster, instance, argument)
    const drawn = instance.generated.filter(({ name }) => values.get(name) === instance.values.get(name))
    const manifests = drawn.length ? markedManifests({ ...instance, values }, drawn) : []
    let isOvertaken = false
    const guard: Guard = live => {
      const pairs = manifests.filter(each => isManifestOf(each, live)).map(marked => ({ marked, live }))
      const [name] = [...readBack(drawn, pairs).values].find(([each, value]) => value !== values.get(each)) ?? []
      if (name === undefined) return
      isOvertaken = true
      throw new InputError(`Another run has just stored the generated parameter ${name}. Run this again.`)
    }
    outcomes.push(await write(values, guard))
    if (!isOvertaken) break
  }
  return outcomes
}

const isManifestOf = (manifest: JsonObject, live: JsonObject): boolean =>
  manifest.kind === live.kind &&
  nameOf(manifest) === nameOf(live) &&
  (!namespaceOf(manifest) || namespaceOf(manifest) === namespaceOf(live))
