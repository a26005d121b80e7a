import { objectsAt, textAt, type JsonObject } from '../../values/json.js'
import { documentsOf, readManifest, type Document } from './documents.js'

export const hooksOf = (release: JsonObject): Document[] =>
  objectsAt(release, 'hooks').flatMap(hook => documentsOf(textAt(hook, 'manifest') ?? '', textAt(hook, 'path') ?? ''))

export const manifestOf = (release: JsonObject): Document[] => readManifest(textAt(release, 'manifest') ?? '')

export const allOf = (release: JsonObject): Document[] => [...manifestOf(release), ...hooksOf(release)]
