import cloneDeepWith from 'lodash/cloneDeepWith.js'
import type { Path } from '../../values/json-edit.js'
import { dig, isObject, stringifyJson, type Json, type JsonObject } from '../../values/json.js'

/**
 * Helm makes integers only of `--set`, in argv. A number from anywhere else is a float, which prints as 1e+06 and
 * fails `eq .Values.replicas 1`. This template makes an integer again of each bigint in `values`.
 */
export function integerTemplate(values: JsonObject): string | undefined {
  const own = restoring(values, [])
  if (!own) return undefined
  const globals = restoring({ global: dig(values, 'global') }, [])
  // Each subchart has a copy of the globals.
  const subcharts = `
{{- define "trueup.globals" }}
  {{- range .Subcharts }}{{ $_ := ${globals} }}{{ template "trueup.globals" . }}{{ end }}
{{- end }}
{{- template "trueup.globals" . }}`
  return `{{- $_ := ${own} }}${globals ? subcharts : ''}`
}

/** Values as helm reads them from a file. */
export const asFloats = (values: JsonObject): JsonObject =>
  cloneDeepWith(values, each => (typeof each === 'bigint' ? Number(each) : undefined)) as JsonObject

/** An expression for the value at `path` with its integers restored; undefined if it holds none. */
function restoring(value: Json | undefined, path: Path): string | undefined {
  const at = (keys: Path): string => `(index .Values ${keys.map(key => stringifyJson(key)).join(' ')})`
  if (typeof value === 'bigint') return `(int64 "${value}")`
  if (Array.isArray(value)) {
    const items = value.map((item, index) => restoring(item, [...path, index]))
    if (!items.some(Boolean)) return undefined
    return `(list ${items.map((item, index) => item ?? at([...path, index])).join(' ')})`
  }
  return Object.entries(isObject(value) ? value : {}).reduce<string | undefined>((mapping, [key, child]) => {
    const restored = restoring(child, [...path, key])
    return restored ? `(set ${mapping ?? at(path)} ${stringifyJson(key)} ${restored})` : mapping
  }, undefined)
}
