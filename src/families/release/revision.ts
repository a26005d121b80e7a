import { nameOf } from '../../kube/object/resource.js'
import { InputError } from '../../values/input-error.js'
import { numberAt, objectAt, objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { kindOf, readManifest, writeManifest, yamlOf } from '../chart/documents.js'
import { hookOf, type Hook, type Phase } from '../chart/hook-annotations.js'
import { chartOf, packRecord } from '../chart/record.js'
import { hooksOf } from '../chart/rendered.js'
import type { StoredRevision } from '../chart/revisions.js'
import type { Contents } from '../chart/sorting.js'

export type Status = 'deployed' | 'superseded' | 'failed' | 'uninstalling' | `pending-${Exclude<Phase, 'delete'>}`

/** What a new revision is to hold. `chart`, `config` and `notes` are as in Helm's record. */
export interface Draft extends Contents {
  chart: JsonObject
  config: JsonObject
  notes?: string
  /** What we keep beside Helm's fields, under `trueup`. */
  extras: JsonObject
}

const FORMAT = 1
/** A Secret holds 1 MiB. The rest is for what is added to a record as its hooks run. */
const MAX_BYTES = 2 ** 20 - 8192

/** One record of a release's history, in Helm's format. Fields that we do not know are kept. */
export class Revision {
  constructor(
    readonly record: JsonObject,
    private parsed?: Contents,
    /** As its Secret had it. */
    readonly inputsLabel?: string,
  ) {}

  static fromDraft(head: JsonObject, draft: Draft): Revision {
    const { chart, config, notes, extras, objects, hooks } = draft
    const body = { chart, config, manifest: writeManifest(objects), hooks: hooks.map(hookRecord) }
    const info = { ...objectAt(head, 'info'), notes }
    const revision = new Revision({ ...head, info, ...body, trueup: { ...extras, format: FORMAT } }, draft)
    const size = packRecord(revision.record).length
    if (size <= MAX_BYTES) return revision
    throw new InputError(
      `The release is too big: its record takes ${Math.ceil(size / 1024)} KiB compressed, and a Secret holds 1024. ` +
        "Split it in two, or move large objects to a k8s task or to a chart's crds folder.",
    )
  }

  static fromStored({ target, read, inputsLabel }: StoredRevision): Revision {
    const record = read()
    if ((numberAt(record, 'trueup', 'format') ?? 0) > FORMAT)
      throw new InputError(
        `The Secret ${target.namespace}/${target.name} was written by a newer trueup. Upgrade this one.`,
      )
    return new Revision(record, undefined, inputsLabel)
  }

  get name(): string {
    return textAt(this.record, 'name') ?? ''
  }

  get version(): number {
    return numberAt(this.record, 'version') ?? 0
  }

  get status(): string {
    return this.info('status') ?? 'unknown'
  }

  get isPending(): boolean {
    return this.status.startsWith('pending-')
  }

  /** Helm drops our field whenever it rewrites a record. */
  get isOurs(): boolean {
    return this.record.trueup !== undefined
  }

  get contents(): Contents {
    return (this.parsed ??= {
      objects: readManifest(textAt(this.record, 'manifest') ?? '', `revision ${this.version}`),
      hooks: hooksOf(this.record).flatMap(each => hookOf(each, () => undefined) ?? []),
    })
  }

  get draft(): Draft {
    const [chart = {}, config = {}, extras = {}] = ['chart', 'config', 'trueup'].map(key => objectAt(this.record, key))
    return { ...this.contents, chart, config, extras, notes: this.info('notes') }
  }

  info(key: string): string | undefined {
    return textAt(this.record, 'info', key) || undefined
  }

  withStatus(status: Status, description = this.info('description')): Revision {
    const info = { ...objectAt(this.record, 'info'), status, description }
    return new Revision({ ...this.record, info }, this.parsed, this.inputsLabel)
  }

  withHookRuns(runs: Map<Hook, JsonObject>): Revision {
    const hooks = objectsAt(this.record, 'hooks').map(entry => {
      const isIt = (hook: Hook): boolean =>
        entry.kind === kindOf(hook) && entry.name === nameOf(hook.object) && entry.path === hook.source
      return { ...entry, last_run: [...runs].find(([hook]) => isIt(hook))?.[1] ?? entry.last_run }
    })
    return new Revision({ ...this.record, hooks }, this.parsed)
  }

  /** What `helm list` and `helm history` say of it. It holds no values, which may be secret. */
  summary(): JsonObject {
    return {
      name: this.name,
      namespace: this.record.namespace,
      revision: this.version,
      status: this.status,
      updated: this.info('last_deployed'),
      description: this.info('description'),
      chart: chartOf(this.record),
      app_version: textAt(this.record, 'chart', 'metadata', 'appVersion') ?? '',
    }
  }
}

const hookRecord = (hook: Hook): JsonObject => ({
  name: nameOf(hook.object),
  kind: kindOf(hook),
  path: hook.source,
  manifest: yamlOf(hook.object),
  events: hook.events,
  weight: hook.weight,
  delete_policies: hook.deletePolicies,
  output_log_policies: hook.logPolicies,
})
