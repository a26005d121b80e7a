import { manifestsIn } from '../kube/manifests.js'
import { objectsAt, textAt, type JsonObject } from '../values/json.js'

/** One object that a chart made. */
export interface Rendered {
  /** Its template's path, where helm gives one. */
  source: string
  object: JsonObject
  isHook: boolean
}

/** The objects in a release's manifest, or in the output of `helm template`. */
export function renderedIn(manifest: string): Rendered[] {
  return manifest.split(/^---\r?\n(?=# Source: )/m).flatMap(text => {
    const source = /^# Source: (.*)/.exec(text)?.[1] ?? ''
    return objectsOf(text, source)
  })
}

export const hooksOf = (release: JsonObject): Rendered[] =>
  objectsAt(release, 'hooks').flatMap(hook => objectsOf(textAt(hook, 'manifest') ?? '', textAt(hook, 'path') ?? ''))

export const manifestOf = (release: JsonObject): Rendered[] => renderedIn(textAt(release, 'manifest') ?? '')

export const allOf = (release: JsonObject): Rendered[] => [...manifestOf(release), ...hooksOf(release)]

const objectsOf = (text: string, source: string): Rendered[] =>
  manifestsIn(text, source || 'the manifest')
    .filter(object => object.kind)
    .map(object => ({ source, object, isHook: Boolean(textAt(object, 'metadata', 'annotations', 'helm.sh/hook')) }))
