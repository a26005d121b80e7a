import type { Session } from '../../../python/process.js'
import { pack, packFailure, packedDict, packedList, unpack, type Packed } from '../../../python/values.js'
import { asDict, iterate } from '../../../templating/convert.js'
import type { Engine } from '../../../templating/engine.js'
import { hasCallable, type Kind } from '../../../templating/library.js'
import { Templar } from '../../../templating/templar.js'
import { InputError } from '../../../values/input-error.js'
import { Computed, LazyDict, Template, Undefined, dictOf, fromKey, isDict, isLazy } from '../../../values/value.js'
import { looksLikeTemplate, type Value } from '../../../values/value.js'

/** Some plugins take an expression, which Ansible evaluates only if the user wrote it. */
export const trustOf =
  ({ host, location }: Engine) =>
  (text: string): boolean =>
    !looksLikeTemplate(text) &&
    (host.isAuthored(text) || ["'", '"'].some(quote => location?.text.includes(quote + text + quote)))

interface Reading {
  /** The plugin counts on the value itself, even if that takes a lookup. */
  renders: boolean
  /** The variables that the plugin has set in its own copy. */
  assigned: string[]
}

const LOOKUP = new Template('{{ lookup(*_args, **_kwargs) }}')

/** Answers what a plugin asks about its task's variables, filters and tests. */
export const answersFrom = (engine: Engine): NonNullable<Session['answers']> => ({
  async variable({ path, ...reading }: Reading & { path: string[] }) {
    const value = await valueAt(path, engine)
    return value === undefined ? null : [await packVariable(value, path, engine, reading)]
  },
  hasVariable: async ({ path }: { path: string[] }) => (await valueAt(path, engine)) !== undefined,
  async lookup({ args, kwargs }: { args: Packed; kwargs: Packed }) {
    return pack(await engine.with(dictOf({ _args: unpack(args), _kwargs: unpack(kwargs) })).resolve(LOOKUP))
  },
  async names({ path }: { path: string[] }) {
    if (path.length === 0) return [...engine.variables.names()]
    return [...asDict(await forced((await valueAt(path, engine)) ?? null, engine)).keys()]
  },
  hasFunction: ({ kind, name }: { kind: Kind; name: string }) => hasCallable(engine.host, kind, name),
  async function({ kind, name, args, kwargs }: { kind: Kind; name: string; args: Packed; kwargs: Packed }) {
    return pack(await engine.resolve(await engine.apply(kind, name, iterate(unpack(args)), asDict(unpack(kwargs)))))
  },
})

const forced = async (value: Value, engine: Engine): Promise<Value> => (isLazy(value) ? engine.force(value) : value)

async function valueAt([name = '', ...keys]: string[], engine: Engine): Promise<Value | undefined> {
  let value = engine.variables.get(name)
  for (const key of keys) {
    const holder = await forced(value ?? null, engine)
    value = isDict(holder) ? holder.get(key) : undefined
  }
  return value
}

async function packVariable(written: Value, path: string[], engine: Engine, reading: Reading): Promise<Packed> {
  if (written instanceof Template && reading.renders) return engine.deep(written).then(pack, packFailure)
  if (written instanceof Template) return (await packRendered(written, engine, reading)) ?? ['trusted', written.text]
  const value = written instanceof Computed ? await engine.force(written) : written
  // A plugin that copies all of a host's variables must not fail on one that it has no use for.
  if (value instanceof Undefined && !value.error) return null
  if (value instanceof LazyDict) return ['variables', path]
  if (!Array.isArray(value) && !isDict(value)) return pack(value, trustOf(engine))
  const members: [Packed, Packed][] = []
  for (const [key, member] of value.entries())
    members.push([pack(fromKey(key)), await packVariable(member, [...path, String(key)], engine, reading)])
  return isDict(value) ? packedDict(members) : packedList(members.map(([, member]) => member))
}

/**
 * Undefined if the template fails, calls a lookup or reads what the plugin has set. The plugin then gets it as written,
 * as under Ansible: it may be copying every variable, and that must run no command and make no password.
 */
async function packRendered(
  template: Template,
  { variables, host }: Engine,
  { assigned }: Reading,
): Promise<Packed | undefined> {
  let isLeft = false
  const lookup = (): never => {
    isLeft = true
    throw new InputError('No lookup runs here.')
  }
  const get = (name: string): Value | undefined => {
    isLeft ||= assigned.includes(name)
    return variables.get(name)
  }
  const watched = { get, names: () => variables.names() }
  const value = await new Templar(watched, { ...host, lookup }).resolve(template).catch(() => undefined)
  return value === undefined || isLeft ? undefined : pack(value)
}
