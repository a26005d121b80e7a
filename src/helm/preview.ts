import partition from 'lodash/partition.js'
import type { Cluster } from '../kube/cluster.js'
import { apiPath } from '../kube/resource.js'
import { sleep } from '../module/sleep.js'
import { isInCrdsFolder, type Chart } from '../release/charts/chart.js'
import { writeManifest, yamlOf } from '../release/documents.js'
import type { Helm, HelmOutput } from '../release/helm-cli.js'
import { isHook } from '../release/hook-annotations.js'
import { objectAt, objectsAt, parseJson, textAt, type JsonObject } from '../values/json.js'
import { readManifests } from '../yaml/manifest.js'
import type { Commands } from './commands.js'
import { needsUpgrade } from './compare.js'
import { renderedIn } from './rendered.js'

const UNSERVED_KIND = /no matches for kind|resource mapping not found/
const CLOCK_TICK_MS = 1000

/** What helm would do, by its own dry runs. */
export class Preview {
  private readonly helm: Helm
  private renderedAt = 0

  constructor(
    private readonly commands: Commands,
    private readonly chart: Chart,
    private readonly cluster: Cluster,
    private readonly values: JsonObject,
  ) {
    this.helm = commands.helm
  }

  /** The revision that helm would store. */
  async plan(): Promise<JsonObject> {
    const planned = await this.dryRun(this.commands.dryRun, this.values)
    this.renderedAt = Date.now()
    return planned
  }

  differs(deployed: JsonObject, planned: JsonObject, keepsDefaults: boolean): Promise<boolean> {
    const renderAgain = async (): Promise<JsonObject> => {
      await sleep(Math.max(0, this.renderedAt + CLOCK_TICK_MS - Date.now()), this.cluster.signal)
      // A chart may refuse to be installed where it could be upgraded.
      const values = objectAt(planned, 'config')
      return this.dryRun(this.commands.dryInstall, values).catch(() => this.plan())
    }
    return needsUpgrade({ deployed, planned, keepsDefaults, renderAgain })
  }

  /** The contents of the crds folders, which no revision records. */
  async crds(): Promise<JsonObject[]> {
    const { stdout } = await this.helm.attempt(await this.offline(), { values: this.values, readOnly: true })
    return renderedIn(stdout).flatMap(each => (isInCrdsFolder(each.source) ? [each.object] : []))
  }

  private async dryRun(command: string[], values: JsonObject): Promise<JsonObject> {
    const output = await this.helm.attempt(command, { values, readOnly: true })
    // Pulling from a registry may print a few lines first.
    if (output.rc === 0) return objectAt(parseJson(output.stdout.slice(output.stdout.search(/^\{/m))))
    if (this.cluster.dryRun && UNSERVED_KIND.test(output.stderr)) return this.estimate(values, output)
    throw this.helm.failure(output)
  }

  /** Helm's dry run refuses kinds that are only forecast. The forecast of each object judges them instead. */
  private async estimate(values: JsonObject, refusal: HelmOutput): Promise<JsonObject> {
    const template = await this.offline()
    const [rendering, shown] = await Promise.all([
      this.helm.attempt(template, { values, readOnly: true }),
      this.helm.run(['show', 'chart', this.chart.ref, ...this.chart.flags], { readOnly: true }),
    ])
    if (rendering.rc !== 0) throw this.helm.failure(refusal)
    const all = renderedIn(rendering.stdout).filter(each => !isInCrdsFolder(each.source))
    const [hooks, objects] = partition(all, isHook)
    return {
      chart: { metadata: readManifests(shown.stdout, 'Chart.yaml').at(-1) },
      config: values,
      manifest: writeManifest(objects),
      hooks: hooks.map(({ source, object }) => ({ path: source, manifest: yamlOf(object) })),
    }
  }

  /** `helm template`, told of the cluster's version and kinds. */
  private async offline(): Promise<string[]> {
    const { api, wouldBeKinds } = this.cluster
    const [version, groups] = await Promise.all([api.json({ path: '/version' }), api.json({ path: '/apis' })])
    const served = objectsAt(groups, 'groups').flatMap(group => objectsAt(group, 'versions'))
    const kindsOf = async (apiVersion: string): Promise<{ apiVersion: string; kind?: string }[]> => {
      const list = await api.json({ path: apiPath(apiVersion) }).catch(() => ({}))
      return objectsAt(list, 'resources').map(resource => ({ apiVersion, kind: textAt(resource, 'kind') }))
    }
    const kinds = await Promise.all(['v1', ...served.map(each => textAt(each, 'groupVersion') ?? '')].map(kindsOf))
    const names = [...kinds.flat(), ...wouldBeKinds].flatMap(({ apiVersion, kind }) => [
      apiVersion,
      `${apiVersion}/${kind}`,
    ])
    return [
      ...this.commands.template,
      `--kube-version=${textAt(version, 'gitVersion')}`,
      ...[...new Set(names)].map(name => `--api-versions=${name}`),
    ]
  }
}
