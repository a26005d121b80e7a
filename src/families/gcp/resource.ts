import isEmpty from 'lodash/isEmpty.js'
import { PLACEHOLDER_ADDRESS, type DesiredState } from '../../gcp/desired-state.js'
import { ensureAbsent, ensurePresent, type Outcome } from '../../gcp/ensure.js'
import { checkName, describe, type Collection, type Target } from '../../gcp/links.js'
import type { ModuleContext, ModuleResult } from '../../module/define.js'
import type { ArgumentSchema, Arguments } from '../../module/schema.js'
import { without, type Path } from '../../values/json-edit.js'
import { canonicalJson, dig, isObject, objectAt, type Json, type JsonObject } from '../../values/json.js'
import { connectionOf, type LoginArgs } from './login.js'

export const RESOURCE_ARGUMENTS = {
  name: { type: 'str', required: true, description: 'Lower-case letters, digits and hyphens.' },
  state: { type: 'str', choices: ['present', 'absent'], default: 'present', description: 'Whether it should exist.' },
} as const satisfies ArgumentSchema

export const EMPTY_ARGUMENT = {
  empty_removes: {
    type: 'bool',
    default: false,
    description: 'Have an empty list or mapping remove all that is there. Otherwise it counts as left out.',
  },
} as const satisfies ArgumentSchema

export const UNTESTED = "Tested against a stand-in only: it has not run against Google's real service."
export const REFERENCE = 'A registered result, {selfLink: URL}, a URL or a name.'

const IRREGULAR_FIELDS: Record<string, string> = { ip_protocol: 'IPProtocol', nat_ip: 'natIP', network_ip: 'networkIP' }
/** Fields that change with every write, or mean nothing to a reader. */
const UNSHOWN = /^(kind|id|selfLink(WithId)?|fingerprint|labelFingerprint|\w+Timestamp)$/

interface Resource extends Omit<Collection, 'project'> {
  /** The arguments that are fields of the resource. */
  fields: ArgumentSchema
  desired: (fields: JsonObject, target: Target) => DesiredState
  /** Empty lists and mappings count as left out, as they do for google.cloud. */
  skipsEmpty?: boolean
  /** The resource as the module returns it. */
  present?: (resource: JsonObject) => JsonObject
}

/** Brings one resource to its state, and words the result as google.cloud does. */
export async function manage(
  args: LoginArgs & Arguments<typeof RESOURCE_ARGUMENTS>,
  ctx: ModuleContext,
  { scope, collection, fields, desired, skipsEmpty, present = resource => resource }: Resource,
): Promise<ModuleResult> {
  const name = checkName(args.name, 'name')
  const compute = await ctx.compute(connectionOf(args, ctx))
  const target = { project: compute.project, scope, collection, name }
  const skipped = skipsEmpty ? emptyPaths(fields, args as JsonObject) : []
  const wanted = apiFields(fields, without(args as JsonObject, skipped))
  const outcome: Outcome =
    args.state === 'absent'
      ? await ensureAbsent(compute, target)
      : await ensurePresent(compute, target, desired(wanted, target))

  const [before = {}, after = {}] = [outcome.before, outcome.after].map(side => side && shown(present(side)))
  for (const path of skipped.filter(each => !isEmpty(dig(after, ...each.map(key => apiName(String(key)))))))
    ctx.warn(`${path.join('.')} is empty, so it keeps what it has. To remove that, set empty_removes: true.`)
  const changed = canonicalJson(before) !== canonicalJson(after)
  const header = describe(target)
  const report = { changed, diff: changed ? { before_header: header, after_header: header, before, after } : undefined }
  if (outcome.failure) return { ...report, failed: true, msg: outcome.failure }
  return { ...(outcome.after && present(outcome.after)), ...report }
}

/** Where the arguments have a list or a mapping of the user's own keys with nothing in it. */
function emptyPaths(schema: ArgumentSchema, args: JsonObject): Path[] {
  return Object.entries(schema).flatMap(([name, { type, options = {} }]): Path[] => {
    const value = args[name]
    if (value && (type === 'list' || type === 'strings') && isEmpty(value)) return [[name]]
    const inside = (item: Json | undefined, ...at: Path): Path[] =>
      emptyPaths(options, objectAt(item)).map(path => [...at, ...path])
    return Array.isArray(value) ? value.flatMap((item, n) => inside(item, name, n)) : inside(value, name)
  })
}

const apiName = (argument: string): string =>
  IRREGULAR_FIELDS[argument] ?? argument.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase())

/** Arguments under the API's names. Only what the schema declares is renamed, so labels keep their keys. */
function apiFields(schema: ArgumentSchema, args: JsonObject): JsonObject {
  const entries = Object.entries(schema).flatMap(([name, { options }]) => {
    const convert = (value: Json): Json => (options && isObject(value) ? apiFields(options, value) : value)
    const value = args[name]
    return value === undefined
      ? []
      : [[apiName(name), Array.isArray(value) ? value.map(convert) : convert(value)] as const]
  })
  return Object.fromEntries(entries)
}

/** A resource without volatile, placeholder or empty values. Labels and metadata are the user's, and all stay. */
function shown(resource: JsonObject): JsonObject {
  const tidy = (value: Json): Json => (Array.isArray(value) ? value.map(tidy) : isObject(value) ? shown(value) : value)
  const entries = Object.entries(resource)
    .filter(([key, value]) => !UNSHOWN.test(key) && !(key.endsWith('IP') && value === PLACEHOLDER_ADDRESS))
    .map(([key, value = null]) => [key, key === 'labels' || key === 'metadata' ? value : tidy(value)] as const)
    .filter(([, value]) => !['null', '""', '[]', '{}'].includes(canonicalJson(value)))
  return Object.fromEntries(entries)
}
