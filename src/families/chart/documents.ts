import { isDeepStrictEqual } from 'node:util'
import { manifestsIn } from '../../kube/object/manifests.js'
import { groupOf, nameOf } from '../../kube/object/resource.js'
import { canonicalJson, fromJson, textAt, type JsonObject } from '../../values/json.js'
import { jsonAsYaml, readManifests } from '../../yaml/manifest.js'
import { writeYaml } from '../../yaml/writer.js'

/** One object of a release, with the file that it came from. */
export interface Document {
  source: string
  object: JsonObject
}

export const kindOf = ({ object }: Document): string => textAt(object, 'kind') ?? ''
export const apiVersionOf = ({ object }: Document): string => textAt(object, 'apiVersion') ?? ''
export const titleOf = (document: Document): string => `${kindOf(document)} ${nameOf(document.object)}`
export const annotationOf = (object: JsonObject | undefined, key: string): string | undefined =>
  textAt(object, 'metadata', 'annotations', key)

/** Equal for two documents of one object, whatever their API versions. */
export function identityOf(document: Document, namespace: string): string {
  const own = textAt(document.object, 'metadata', 'namespace') || namespace
  return `${groupOf(apiVersionOf(document))} ${own} ${titleOf(document)}`
}

/** Whether two lists hold the same objects, in any order and from any files. */
export function sameDocuments(a: Document[], b: Document[]): boolean {
  const texts = (documents: Document[]): string[] => documents.map(({ object }) => canonicalJson(object)).sort()
  return isDeepStrictEqual(texts(a), texts(b))
}

/** The objects in a record's `manifest`, or in the output of `helm template`. `origin` stands in for a missing source. */
export const readManifest = (text: string, origin = ''): Document[] =>
  text.split(/^---\r?\n(?=# Source: )/m).flatMap(part => documentsOf(part, /^# Source: (.*)/.exec(part)?.[1] ?? origin))

export const documentsOf = (text: string, source: string): Document[] =>
  manifestsIn(text, source || 'the manifest')
    .filter(object => object.kind)
    .map(object => ({ source, object }))

export const writeManifest = (documents: Document[]): string =>
  documents.map(({ source, object }) => `---\n# Source: ${source.replace(/\s/g, ' ')}\n${yamlOf(object)}`).join('')

/** YAML, for people to read. JSON if helm would misread it: our writer leaves `y` and `1e3` unquoted. */
export function yamlOf(object: JsonObject): string {
  const yaml = writeYaml(fromJson(object), { width: -1, flow: false, sortKeys: false })
  return canonicalJson(readManifests(yaml, 'manifest')) === canonicalJson([object]) ? yaml : jsonAsYaml(object)
}
