import path from 'node:path'
import { labelMatcher, selectorText } from '../kube/object/selector.js'
import { readTextFile } from '../machine/files/text-file.js'
import { Problems } from '../playbook/errors.js'
import { listed } from '../playbook/model.js'
import { isFile, isFolder } from '../playbook/paths.js'
import { InputError, formatLocation, type Location } from '../values/input-error.js'
import { suggest } from '../values/suggest.js'
import { toText } from '../values/text.js'
import { isDict, typeName, type Dict, type Value } from '../values/value.js'
import { locationOf, readPlaybookYaml, type Trust } from '../yaml/playbook.js'
import { parseDuration } from './duration.js'

/** A role is a folder, or the full name of one in a collection. */
export type Content = { playbook: string } | { role: string }

/** An entry of watches.yaml. */
export interface Watch {
  group: string
  apiVersion: string
  kind: string
  location: Location | undefined
  content: Content
  vars: Dict
  /** 0 leaves it to the flag. */
  periodMs: number
  manageStatus: boolean
  watchDependentResources: boolean
  watchClusterScopedResources: boolean
  watchAnnotationsChanges: boolean
  snakeCaseParameters: boolean
  /** The spec is data, unless this is false in so many words. */
  markUnsafe: boolean
  selector: string
  /** Each as `group/kind`. */
  blacklist: string[]
  finalizer?: { name: string; content: Content; vars: Dict }
}

const SWITCHES = {
  manageStatus: true,
  watchDependentResources: true,
  watchClusterScopedResources: false,
  watchAnnotationsChanges: false,
  snakeCaseParameters: true,
  markUnsafe: true,
}
const KEYS = [
  ...'group version kind playbook role vars reconcilePeriod selector blacklist finalizer maxRunnerArtifacts'.split(' '),
  ...Object.keys(SWITCHES),
]
const OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist']

/** Throws all that is wrong with the file at once. */
export async function readWatches(
  file: string,
  env: NodeJS.ProcessEnv,
  warn: (message: string) => void,
): Promise<Watch[]> {
  const text = readTextFile(file).replace(/\$(?:\{(\w+)\}|(\w+))/g, (_, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? ''
    return env[name] ?? `\${${name}}`
  })
  const start = { file, text, offset: 0 }
  const entries = readPlaybookYaml(text, file, trust())
  if (!Array.isArray(entries) || entries.length === 0)
    throw new InputError("Watches must be a list, with an entry for each kind. Start each with '- version:'.", start)
  const [watches, problems] = [[] as Watch[], new Problems()]
  for (const entry of entries)
    await problems.collect(
      () => {
        const watch = readWatch(mapping(entry, 'An entry'), env, warn)
        if (watches.some(({ apiVersion, kind }) => apiVersion === watch.apiVersion && kind === watch.kind))
          throw new InputError(`${watch.apiVersion} ${watch.kind} is watched twice. Remove one of its entries.`)
        watches.push(watch)
      },
      locationOf(entry) ?? start,
    )
  problems.raise()
  return watches
}

const trust = (): Trust => ({
  authored: new Set(),
  decrypt: (_, location) => {
    throw new InputError('watches.yaml cannot hold a vault. Put it among the variables of the role.', location)
  },
})

function readWatch(entry: Dict, env: NodeJS.ProcessEnv, warn: (message: string) => void): Watch {
  for (const key of Array.from(entry.keys(), String).filter(each => !KEYS.includes(each))) {
    const location = locationOf(entry, key)
    warn(`${location && formatLocation(location)}: The key '${key}' is ignored.${suggest(key, KEYS)}`)
  }
  const at = <T>(key: string, read: (value: Value) => T): T => located(entry, key, read)
  const group = at('group', value => toText(value ?? ''))
  const [version, kind] = [required(entry, 'version'), required(entry, 'kind')]
  const content = contentOf(entry, env)
  if (!content) throw new InputError(`Nothing runs for ${kind}. Give it a role or a playbook.`)
  const switches = { ...SWITCHES }
  for (const key of Object.keys(SWITCHES) as (keyof typeof SWITCHES)[])
    switches[key] = at(key, value => {
      if (value === null || typeof value === 'boolean') return value ?? SWITCHES[key]
      throw new InputError(`${key} must be true or false.`)
    })
  return {
    ...switches,
    group,
    apiVersion: group ? `${group}/${version}` : version,
    kind,
    location: locationOf(entry),
    content,
    vars: at('vars', value => mapping(value ?? new Map(), 'vars')),
    periodMs: at('reconcilePeriod', value => parseDuration(toText(value ?? 0), 'reconcilePeriod')),
    selector: at('selector', value => selectorOf(mapping(value ?? new Map(), 'selector'))),
    blacklist: at('blacklist', value =>
      listed(value)
        .map(each => mapping(each, 'An entry of blacklist'))
        .map(each => `${toText(each.get('group') ?? '')}/${required(each, 'kind')}`),
    ),
    finalizer: at('finalizer', value =>
      value === null ? undefined : finalizerOf(mapping(value, 'finalizer'), content, env),
    ),
  }
}

/** A slip here would have the operator take resources that are another's, so none is let through. */
function selectorOf(selector: Dict): string {
  const unknown = [...selector.keys()].find(key => key !== 'matchLabels' && key !== 'matchExpressions')
  if (unknown !== undefined)
    throw new InputError(`A selector has no key '${String(unknown)}'. Use matchLabels or matchExpressions.`)
  const label = (value: Value): string => (typeof value === 'boolean' ? String(value) : toText(value ?? ''))
  const labels = Array.from(mapping(selector.get('matchLabels') ?? new Map(), 'matchLabels'))
  const matchExpressions = listed(selector.get('matchExpressions') ?? null).map(each => {
    const expression = mapping(each, 'An entry of matchExpressions')
    const [key, operator] = [required(expression, 'key'), required(expression, 'operator')]
    if (!OPERATORS.includes(operator))
      throw new InputError(`A selector has no operator '${operator}'. Use one of ${OPERATORS.join(', ')}.`)
    return { key, operator, values: listed(expression.get('values') ?? null).map(label) }
  })
  const matchLabels = Object.fromEntries(labels.map(([key, value]) => [String(key), label(value)]))
  const text = selectorText({ matchLabels, matchExpressions })
  labelMatcher(text)
  return text
}

function finalizerOf(entry: Dict, main: Content, env: NodeJS.ProcessEnv): Watch['finalizer'] {
  const vars = located(entry, 'vars', value => mapping(value ?? new Map(), 'vars'))
  const content = contentOf(entry, env) ?? (vars.size ? main : undefined)
  if (!content) throw new InputError('This finalizer does nothing. Give it a role, a playbook or vars.')
  return { name: required(entry, 'name'), content, vars }
}

function contentOf(entry: Dict, env: NodeJS.ProcessEnv): Content | undefined {
  if (!entry.get('playbook'))
    return entry.get('role') ? located(entry, 'role', name => ({ role: findRole(toText(name), env) })) : undefined
  return located(entry, 'playbook', name => {
    const playbook = path.resolve(toText(name))
    if (!isFile(playbook)) throw new InputError(`There is no playbook ${playbook}. Check the path.`)
    return { playbook }
  })
}

function findRole(name: string, env: NodeJS.ProcessEnv): string {
  const folders = (list = ''): string[] => list.split(path.delimiter).filter(Boolean)
  const [namespace = '', collection = '', role, more] = name.split('.')
  const roots = folders(
    env.ANSIBLE_COLLECTIONS_PATH || `/usr/share/ansible/collections:${env.HOME}/.ansible/collections`,
  )
  const inCollections = (role && !more ? roots : []).map(root =>
    path.resolve(root, 'ansible_collections', namespace, collection, 'roles', role ?? ''),
  )
  if (inCollections.some(isFolder)) return name
  const places = [...folders(env.ANSIBLE_ROLES_PATH).flatMap(root => [root, path.join(root, 'roles')]), 'roles']
  const candidates = [...new Set(places.map(place => path.resolve(place, name)))]
  const found = candidates.find(isFolder)
  if (!found)
    throw new InputError(`There is no role at ${[...inCollections, ...candidates].join(' or ')}. Check its name.`)
  return found
}

function located<T>(entry: Dict, key: string, read: (value: Value) => T): T {
  try {
    return read(entry.get(key) ?? null)
  } catch (error) {
    if (error instanceof InputError) error.location ??= locationOf(entry, key)
    throw error
  }
}

const required = (entry: Dict, key: string): string =>
  located(entry, key, value => {
    if (typeof value !== 'string' || !value) throw new InputError(`This entry needs a ${key}, as text.`)
    return value
  })

function mapping(value: Value, what: string): Dict {
  if (isDict(value)) return value
  throw new InputError(`${what} must be a mapping, not a ${typeName(value)}.`)
}
