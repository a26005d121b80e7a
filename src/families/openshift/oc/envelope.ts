import type { Change } from '../../../kube/object/change.js'
import { describe, type Target } from '../../../kube/object/resource.js'
import type { Json, JsonObject } from '../../../values/json.js'

/**
 * The oc_* modules return what an oc command gave. We run none, so `cmd` is the command that would do the same,
 * less any values: those may be secret.
 */
export const envelope = (cmd: string, results: Json, extra: JsonObject = {}): JsonObject => ({
  returncode: 0,
  cmd,
  results,
  ...extra,
})

export const failedEnvelope = (cmd: string, stderr: string): JsonObject =>
  envelope(cmd, {}, { returncode: 1, stderr, stdout: '' })

export const notFound = (what: string, name: string): JsonObject => ({
  stderr: `Error from server (NotFound): ${what} "${name}" not found\n`,
  stdout: '',
})

/** openshift-ansible named the payload `results` up to release 3.10, and `module_results` in 3.11. */
export const payload = (value: Json): JsonObject => ({ results: value, module_results: value })

export const listOf = (items: JsonObject[]): JsonObject => ({ kind: 'List', apiVersion: 'v1', metadata: {}, items })

export const ocCommand = (namespace: string | undefined, ...words: (string | undefined)[]): string =>
  ['oc', ...words, ...(namespace ? ['-n', namespace] : [])].filter(Boolean).join(' ')

/** A missing object is `[{}]`, and no failure: playbooks test for just that. */
export function envelopeOfGet({ resource, namespace, name }: Target, object: JsonObject | undefined): JsonObject {
  const cmd = ocCommand(namespace, 'get', resource.kind.toLowerCase(), name, '-o json')
  const what = [resource.plural, resource.group].filter(Boolean).join('.')
  return object ? envelope(cmd, [object]) : envelope(cmd, [{}], notFound(what, name))
}

export const verbOf = ({ before, after, recreated }: Change): string =>
  recreated ? 'recreate' : before ? (after ? 'update' : 'delete') : 'create'

/** What a check says in place of doing it. Undefined if nothing would change. */
export function checkModeMessage(changes: Change[]): string | undefined {
  const steps = changes.map(change => `${verbOf(change)} ${describe(change.target)}`)
  return steps.length ? `CHECK_MODE: Would ${steps.join(', ')}.` : undefined
}
