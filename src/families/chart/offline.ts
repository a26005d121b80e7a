import type { Cluster } from '../../kube/cluster.js'
import { textAt, type JsonObject } from '../../values/json.js'
import { readManifest, type Document } from './documents.js'
import type { Helm } from './helm-cli.js'

interface Options {
  /** The APIs that the chart sees: helm's own list, the cluster's, or both. For `served`, helm itself asks the server. */
  apis?: 'built-in' | 'served' | 'both'
  isUpgrade?: boolean
}

/** `helm template`, given the cluster's version. It has no `lookup`, and so renders the same whatever is installed. */
export class OfflineRenderer {
  constructor(
    private readonly helm: Helm,
    private readonly cluster: Cluster,
    /** With the release, the chart and its flags. */
    private readonly command: string[],
    private readonly values: JsonObject,
  ) {}

  /** Undefined if the chart does not render this way. */
  async render({ apis = 'both', isUpgrade = false }: Options = {}): Promise<Document[] | undefined> {
    const [verb = '', ...rest] = this.command
    const flags = [...(await this.flagsFor(apis)), ...(isUpgrade ? ['--is-upgrade'] : [])]
    const { rc, stdout } = await this.helm.attempt([verb, ...flags, ...rest], { values: this.values, readOnly: true })
    return rc === 0 ? readManifest(stdout) : undefined
  }

  private async flagsFor(apis: Options['apis']): Promise<string[]> {
    if (apis === 'served') return [(await this.helm.isAtLeast('4')) ? '--dry-run=server' : '--validate']
    const [version, kinds] = await Promise.all([
      this.cluster.api.json({ path: '/version' }),
      apis === 'both' ? this.cluster.servedKinds() : [],
    ])
    const names = new Set(kinds.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))
    return [`--kube-version=${textAt(version, 'gitVersion')}`, ...Array.from(names, name => `--api-versions=${name}`)]
  }
}
