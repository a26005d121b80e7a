import { objectsAt, type JsonObject } from '../../../values/json.js'

/** A ServiceAccount with these secrets in one of its lists, after those that it has. */
export function withLinked(account: JsonObject, list: string, names: string[] = []): JsonObject {
  const links = objectsAt(account, list)
  const missing = [...new Set(names)].filter(name => name && !links.some(link => link.name === name))
  return missing.length ? { ...account, [list]: [...links, ...missing.map(name => ({ name }))] } : account
}

export function withoutLinked(account: JsonObject, list: string, name: string): JsonObject {
  const links = objectsAt(account, list).filter(link => link.name !== name)
  return { ...account, [list]: links.length ? links : undefined }
}
