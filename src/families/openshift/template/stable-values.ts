import type { Cluster } from '../../../kube/cluster.js'
import { nameOf, namespaceOf } from '../../../kube/object/resource.js'
import { InputError } from '../../../values/input-error.js'
import type { JsonObject } from '../../../values/json.js'
import { markedManifests, stableValues, type Instance } from './instantiate.js'
import type { ParameterValues } from './process.js'
import { readBack } from './read-back.js'

/** Sees each live object before it is written or skipped, and throws to stop that. */
export type Guard = (live: JsonObject) => void

/**
 * Runs `write` with the template's stable values. Two concurrent first runs each generate their own: the one that finds
 * the other's value in an object stops there, and starts again with it. Gives the outcome of each attempt.
 */
export async function withStableValues<Outcome>(
  cluster: Cluster,
  instance: Instance,
  argument: string,
  write: (values: ParameterValues, guard: Guard) => Promise<Outcome>,
): Promise<Outcome[]> {
  const outcomes: Outcome[] = []
  // Each new attempt starts with at least one more value that is stored.
  for (let attempts = 0; attempts <= instance.generated.length; attempts++) {
    const values = await stableValues(cluster, instance, argument)
    const unstored = instance.generated.filter(({ name }) => values.get(name) === instance.values.get(name))
    const manifests = unstored.length ? markedManifests({ ...instance, values }, unstored) : []
    let hasLostRace = false
    const guard: Guard = live => {
      const pairs = manifests.filter(each => isManifestOf(each, live)).map(marked => ({ marked, live }))
      const [name] = [...readBack(unstored, pairs).values].find(([each, value]) => value !== values.get(each)) ?? []
      if (name === undefined) return
      hasLostRace = true
      throw new InputError(`Another run has just stored the generated parameter ${name}. Run this again.`)
    }
    outcomes.push(await write(values, guard))
    if (!hasLostRace) break
  }
  return outcomes
}

const isManifestOf = (manifest: JsonObject, live: JsonObject): boolean =>
  manifest.kind === live.kind &&
  nameOf(manifest) === nameOf(live) &&
  (!namespaceOf(manifest) || namespaceOf(manifest) === namespaceOf(live))
