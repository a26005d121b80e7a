import type { Cluster } from '../../kube/cluster.js'
import { textAt, type JsonObject } from '../../values/json.js'
import type { Document } from '../documents.js'
import type { Helm } from '../helm-cli.js'
import { renderedIn } from '../rendered.js'

/** `helm template`, told of the cluster's version. It has no `lookup`, and so renders the same whatever is installed. */
export class OfflineRenderer {
  constructor(
    private readonly helm: Helm,
    private readonly cluster: Cluster,
    /** With the release, the chart and its flags. */
    private readonly command: string[],
    private readonly values: JsonObject,
  ) {}

  /** Undefined if the chart does not render so. Without `withApis`, it sees only the APIs that every cluster has. */
  async render({ withApis = true, isUpgrade = false } = {}): Promise<Document[] | undefined> {
    const [version, kinds] = await Promise.all([
      this.cluster.api.json({ path: '/version' }),
      withApis ? this.cluster.servedKinds() : [],
    ])
    const names = new Set(kinds.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))
    const [verb = '', ...rest] = this.command
    const flags = [
      `--kube-version=${textAt(version, 'gitVersion')}`,
      ...Array.from(names, name => `--api-versions=${name}`),
      ...(isUpgrade ? ['--is-upgrade'] : []),
    ]
    const { rc, stdout } = await this.helm.attempt([verb, ...flags, ...rest], { values: this.values, readOnly: true })
    return rc === 0 ? renderedIn(stdout) : undefined
  }
}
