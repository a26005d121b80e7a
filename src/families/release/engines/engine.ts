import type { Cluster } from '../../../kube/cluster.js'
import type { ModuleContext } from '../../../module/define.js'
import type { JsonObject } from '../../../values/json.js'
import type { Dict, Value } from '../../../values/value.js'
import type { Deployed, ReleaseState } from '../../chart/inputs.js'
import type { NamedFiles } from '../../chart/sorting.js'

export interface Source extends ReleaseState {
  src: string
  values: Dict
  name: string
  namespace: string
  /** The deployed revision, if it has these very values. */
  deployed?: Deployed
  /** What the engine asked to `keep` with the newest revision. */
  kept: JsonObject
  /** For a chart that is not on this machine. */
  chartVersion?: string
  chartRepository?: string
  ctx: ModuleContext
  cluster: Cluster
}

export interface Rendered {
  files: NamedFiles
  /** Installed first, and no part of the release. */
  crds?: NamedFiles
  notes?: string
  /** As in Helm's record. */
  chart?: JsonObject
  /** A digest of all that it read, from an engine that may render one input in different ways. */
  digest?: string
  /** `deployed` was rendered from this source. Its manifests are kept, and `files` is ignored. */
  isUnchanged?: boolean
  keep?: JsonObject
}

/** Source and values in, named files out. */
export interface Engine {
  takesValues: boolean
  /** The documents of a values file. By default it is read as Ansible reads variables. */
  readValues?(text: string, file: string): Value[]
  render(source: Source): Rendered | Promise<Rendered>
}
