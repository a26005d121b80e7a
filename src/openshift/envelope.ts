import type { Json, JsonObject } from '../values/json.js'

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

export const notFound = (what: string, name: string): JsonObject => ({
  stderr: `Error from server (NotFound): ${what} "${name}" not found\n`,
  stdout: '',
})

/** openshift-ansible named the payload `results` up to release 3.10, and `module_results` in 3.11. */
export const payload = (value: Json): JsonObject => ({ results: value, module_results: value })

export const listOf = (items: JsonObject[]): JsonObject => ({ kind: 'List', apiVersion: 'v1', metadata: {}, items })

export const ocCommand = (namespace: string | undefined, ...words: (string | undefined)[]): string =>
  ['oc', ...words, ...(namespace ? ['-n', namespace] : [])].filter(Boolean).join(' ')
