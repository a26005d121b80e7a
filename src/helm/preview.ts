import partition from 'lodash/partition.js'
import type { Cluster } from '../kube/cluster.js'
import { isInCrdsFolder } from '../release/charts/chart.js'
import { settingsIn, type ChartContent } from '../release/charts/content.js'
import { OfflineRenderer } from '../release/charts/offline.js'
import { writeManifest, yamlOf } from '../release/documents.js'
import { isHook } from '../release/hook-annotations.js'
import { objectAt, parseJson, type JsonObject } from '../values/json.js'
import type { Commands } from './commands.js'

const UNSERVED_KIND = /no matches for kind|resource mapping not found/

/** What helm would do, by its own dry runs. */
export class Preview {
  readonly offline: OfflineRenderer
  private planned: Promise<JsonObject> | undefined

  constructor(
    private readonly commands: Commands,
    private readonly content: ChartContent,
    private readonly cluster: Cluster,
    /** Merged with any that are reused. */
    private readonly values: { given: JsonObject; merged: JsonObject },
  ) {
    this.offline = new OfflineRenderer(commands.helm, cluster, commands.template, values.merged)
  }

  /** The revision that helm would store. */
  plan(): Promise<JsonObject> {
    return (this.planned ??= this.dryRun())
  }

  /** The contents of the crds folders, which no revision records. */
  async crds(): Promise<JsonObject[]> {
    return ((await this.offline.render()) ?? []).flatMap(each => (isInCrdsFolder(each.source) ? [each.object] : []))
  }

  private async dryRun(): Promise<JsonObject> {
    const { helm, dryRun } = this.commands
    const output = await helm.attempt(dryRun, { values: this.values.given, readOnly: true })
    if (output.rc === 0) return objectAt(parseJson(output.stdout))
    // Helm's dry run refuses kinds that are only forecast. The forecast of each object judges them instead.
    const rendered = this.cluster.dryRun && UNSERVED_KIND.test(output.stderr) && (await this.offline.render())
    if (!rendered) throw helm.failure(output)
    const [hooks, objects] = partition(
      rendered.filter(each => !isInCrdsFolder(each.source)),
      isHook,
    )
    return {
      chart: { metadata: settingsIn(this.content, 'Chart.yaml') },
      config: this.values.merged,
      manifest: writeManifest(objects),
      hooks: hooks.map(({ source, object }) => ({ path: source, manifest: yamlOf(object) })),
    }
  }
}
