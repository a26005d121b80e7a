import type { Path } from '../../values/json-edit.js'
import { dig, isObject, stringifyJson, type JsonObject } from '../../values/json.js'
import type { Write } from '../client/store.js'
import { allocatedPaths } from '../object/allocated-fields.js'
import { nameOf, type Target } from '../object/resource.js'

/** The addresses, ports and uids that a run's dry runs have allocated. Later writes may repeat them. */
export class Allocations {
  private readonly values = new Set<string>()

  /** Records the values in a dry run's answer that neither the request nor the live object had. */
  note(target: Target, { body }: Write, live: JsonObject | undefined, answer: JsonObject): void {
    const notIn = (given: JsonObject = {}): string[] =>
      allocatedPaths({ ...given, kind: answer.kind }, undefined, answer).map(path => keyOf(target, answer, path))
    const [fresh, unasked] = [notIn(live), notIn(isObject(body) ? body : {})]
    const operations = Array.isArray(body) ? stringifyJson(body) : ''
    for (const path of allocatedPaths({}, undefined, answer)) {
      const key = keyOf(target, answer, path)
      const isPatchedIn = operations.includes(stringifyJson(dig(answer, ...path) ?? null))
      if (fresh.includes(key) && unasked.includes(key) && !isPatchedIn) this.values.add(key)
    }
  }

  pathsIn(target: Target, object: JsonObject = {}): Path[] {
    return allocatedPaths({}, undefined, object).filter(path => this.values.has(keyOf(target, object, path)))
  }
}

/** A port may move in its list, so only the last step of the path counts. */
const keyOf = ({ resource, namespace = '' }: Target, object: JsonObject, path: Path): string =>
  stringifyJson([resource.kind, namespace, nameOf(object), path.at(-1) ?? '', dig(object, ...path) ?? null])
