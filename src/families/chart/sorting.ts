import path from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import sortBy from 'lodash/sortBy.js'
import { manifestsIn } from '../../kube/object/manifests.js'
import { nameOf } from '../../kube/object/resource.js'
import { InputError } from '../../values/input-error.js'
import { objectAt, textAt, type Json } from '../../values/json.js'
import { identityOf, kindOf, sameDocuments, titleOf, type Document } from './documents.js'
import { hookOf, isHook, type Hook } from './hook-annotations.js'
import { inInstallOrder } from './kind-order.js'

/** YAML or JSON text by file name; or the objects, from an engine that has parsed them already. */
export type NamedFiles = Map<string, Json>

/** What a revision consists of, in the order of installation. */
export interface Contents {
  objects: Document[]
  hooks: Hook[]
}

export const isPartial = (name: string): boolean => path.basename(name).startsWith('_')

export const sameContents = (a: Contents, b: Contents): boolean =>
  sameDocuments(a.objects, b.objects) && sameDocuments(a.hooks, b.hooks)

export function sortFiles(files: NamedFiles, namespace: string, warn: (message: string) => void): Contents {
  const documents = inInstallOrder(documentsIn(files))
  return {
    objects: distinct(
      documents.filter(each => !isHook(each)),
      namespace,
    ),
    hooks: documents.filter(isHook).flatMap(each => hookOf(each, warn) ?? []),
  }
}

export const documentsIn = (files: NamedFiles): Document[] =>
  sortBy([...files], ([source]) => source)
    .filter(([source]) => !isPartial(source))
    .flatMap(([source, content]) => manifestsIn(content, source).map(object => checked({ source, object })))

function checked(document: Document): Document {
  const { source, object } = document
  const missing = ['kind', 'apiVersion'].find(key => !textAt(object, key))
  if (missing) {
    throw new InputError(
      `${source}: a document has no ${missing}. Add one; or, if the file holds no manifests, start its name with _.`,
    )
  }
  if (!nameOf(object) && !(isHook(document) && textAt(object, 'metadata', 'generateName')))
    throw new InputError(`${source}: a ${kindOf(document)} has no metadata.name. Give it one, as text.`)
  const [key] =
    Object.entries(objectAt(object, 'metadata', 'annotations')).find(
      ([name, value]) => name.startsWith('helm.sh/') && typeof value !== 'string' && value !== null,
    ) ?? []
  if (key)
    throw new InputError(`${source}: the annotation ${key} of ${titleOf(document)} must be text. Put it in quotes.`)
  return document
}

/** Two different manifests for one object would undo each other on every run. */
function distinct(documents: Document[], namespace: string): Document[] {
  const seen = new Map<string, Document>()
  for (const document of documents) {
    const first = seen.get(identityOf(document, namespace))
    if (!first) seen.set(identityOf(document, namespace), document)
    else if (!isDeepStrictEqual(first.object, document.object))
      throw new InputError(
        `${titleOf(document)} is defined twice, in ${first.source} and ${document.source}. Remove one.`,
      )
  }
  return [...seen.values()]
}
