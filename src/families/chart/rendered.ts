import { manifestsIn } from '../../kube/object/manifests.js'
import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import type { Document } from './documents.js'

/** The objects in a release's manifest, or in the output of `helm template`. */
export function renderedIn(manifest: string): Document[] {
  return manifest.split(/^---\r?\n(?=# Source: )/m).flatMap(text => {
    const source = /^# Source: (.*)/.exec(text)?.[1] ?? ''
    return objectsOf(text, source)
  })
}

export const hooksOf = (release: JsonObject): Document[] =>
  objectsAt(release, 'hooks').flatMap(hook => objectsOf(textAt(hook, 'manifest') ?? '', textAt(hook, 'path') ?? ''))

export const manifestOf = (release: JsonObject): Document[] => renderedIn(textAt(release, 'manifest') ?? '')

export const allOf = (release: JsonObject): Document[] => [...manifestOf(release), ...hooksOf(release)]

const objectsOf = (text: string, source: string): Document[] =>
  manifestsIn(text, source || 'the manifest')
    .filter(object => object.kind)
    .map(object => ({ source, object }))
