import type { Path } from '../../values/json-edit.js'
import type { Json, JsonObject } from '../../values/json.js'

export const PLAN_FORMAT = 'trueup-plan'
export const PLAN_VERSION = 1

export type Grade = 'verified' | 'estimated' | 'unknown'

/** What a forecast would do. Every text in it is masked, and every digest has a key that only a cluster holds. */
export interface Plan {
  format: typeof PLAN_FORMAT
  version: typeof PLAN_VERSION
  /** ISO 8601 */
  created: string
  /** From the first playbook's folder. */
  playbooks: string[]
  /** Where that folder was. */
  folder: string
  /** Keeps one plan's digests from being compared with another's. */
  salt: string
  /** For a plan with no cluster. Otherwise each cluster has them, under its own key. */
  inputs?: InputDigests
  /** Each one that the forecast reached, even with nothing to do there. */
  clusters: PlannedCluster[]
  /** The tasks that would do something other than write a cluster's objects, in order. */
  tasks: PlannedTask[]
}

export interface InputDigests {
  /** By path from the first playbook's folder. */
  files: Record<string, string>
  /** By what they are, such as `extra variables`. */
  settings: Record<string, string>
}

export interface PlannedCluster {
  /** Its address when the plan was made. It is only shown. */
  server: string
  /** How to reach it before a task does. Empty for the default login; missing if only a task can. */
  login?: { kubeconfig?: string; context?: string }
  /** The object whose uid tells this cluster from others, and is the key of its digests. */
  anchor?: { kind: string; namespace?: string; name: string }
  fingerprint: string
  inputs: InputDigests
  /** Those that would change, in the order of their first writes. */
  objects: PlannedObject[]
  releases: PlannedRelease[]
}

/** `transient` is created and deleted again, as a hook is. */
export type Action = 'create' | 'update' | 'recreate' | 'delete' | 'transient'

export interface PlannedObject {
  apiVersion: string
  kind: string
  plural: string
  namespace?: string
  /** With `(unknown)` or a mask for a part that cannot be known or shown. */
  name: string
  /** What the namespace and the name must match, if either is not shown whole. */
  place?: Pattern
  action: Action
  grade: Grade
  /** The first task that changes it. */
  task?: string
  /** It is a leftover, which `--prune` deletes. */
  isPruned?: boolean
  /** The digest of its uid. Missing if it does not exist yet. */
  uid?: string
  /** What changes in the object that exists. */
  fields: PlannedField[]
  /** Each state that a new object passes through. */
  states?: Pattern[]
  /** The server has not seen all of it, so it may add defaults. */
  mayGainDefaults?: boolean
  /** The names of the fields whose values cannot be known. */
  unknown: string[]
  /** As a task's result has it, for `formatDiff`. Missing under `no_log`. */
  diff?: JsonObject
}

export interface PlannedField {
  path: Path
  /** Null for a field that is not there. */
  from: Pattern
  /** Each value that it is given, in order. */
  to: Pattern[]
}

/** JSON in which `{"$unknown": …}` stands for what cannot be known, and `{"$digest": …}` for what cannot be shown. */
export type Pattern = Json

export interface PlannedRelease {
  namespace: string
  name: string
  /** Of its namespace and name, which may be masked. */
  digest?: string
  action: 'install' | 'upgrade' | 'rollback' | 'uninstall'
  /** As in `shop-1.2.0`. */
  chart?: string
  grade: Grade
  task?: string
}

export interface PlannedTask {
  name: string
  /** Its module. */
  action: string
  hosts: string[]
  /** `unknown` if check mode could not run it. */
  outcome: 'changed' | 'unknown'
  /** Why the plan cannot limit it. `local` is a module of ours that acts outside a cluster, as `copy` does. */
  unlimited: 'command' | 'remote host' | 'foreign module' | 'local' | 'unknown input'
  /** For `unknown input`, whose writes the forecast could not learn: where it is written. */
  at?: string
}
