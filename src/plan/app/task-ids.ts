// A task has no lasting identity: it is renamed, edited and moved. So it gets two ids, and either one tells it again.
import { isDynamicInclude } from '../../playbook/actions/include.js'
import type { Task } from '../../playbook/model.js'
import { Template, isDict, type Value } from '../../values/value.js'
import type { Entry } from './format.js'

/** The rest share their objects with others, or keep a state of their own and need not read what they made. */
const RECORDED = /^(k8s|okd_k8s|openshift_(process|route)|oc_(?!adm_policy)\w+|helm|release)$/

/** Only these go into an id. Any other value may be a password, which could be guessed from a digest. */
const NAMING =
  /^(kind|name|namespace|(release|generate)_name|release_namespace|generateName|src|template|path|file|files|role|tasks_from|metadata|(resource_)?definition|inline|items)$/

export const isRecorded = (task: Task): boolean => RECORDED.test(task.action)

export const mayLeadToObjects = (task: Task): boolean =>
  isRecorded(task) || isDynamicInclude(task) || task.templated !== undefined

/** FNV-1a. Every task of a rerun pays for it, and setting up a cryptographic hash costs far more. */
function digest(text: string): string {
  let hash = 0x811c9dc5
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  return (hash >>> 0).toString(36)
}

const textOf = (value: Value | undefined): string | undefined =>
  value instanceof Template ? value.text : typeof value === 'string' ? value : undefined

type Naming = [key: string, text: string]

/** What the arguments say, as written, of which objects are meant. */
function namingsIn(value: Value | undefined, key = ''): Naming[] {
  if (Array.isArray(value)) return value.flatMap(item => namingsIn(item, key))
  if (isDict(value))
    return [...value].flatMap(([name, item]) =>
      NAMING.test(String(name)) || name === '_raw_params' ? namingsIn(item, String(name)) : [],
    )
  const text = textOf(value)?.trim()
  if (!text) return []
  if (!/\n|:\s|":/.test(text)) return [[key, text]]
  // Manifests as text. Their own names are the least indented.
  const lines = [...text.matchAll(/^ {0,4}(kind|name): *(.+)$/gm)]
  return [[key, ''], ...lines.map(([, name = '', written = '']): Naming => [name, written])]
}

export function idsOf(task: Task): string[] {
  const name = textOf(task.keywords.get('name'))
  // A loop's own list is left out, since an item's removal is what lets an object go.
  const loop = task.loopKey && textOf(task.keywords.get(task.loopKey))
  const subject = digest(JSON.stringify([task.action, namingsIn(task.argumentSources), loop]))
  return name ? [subject, digest(name)] : [subject]
}

/** Whether a task, as it is written, names this object; or may mean it, through a template, a file or an include. */
export function bearingOn(task: Task, entry: Entry): 'names' | 'may' | undefined {
  if (isDynamicInclude(task) || task.templated) return 'may'
  if (/^(helm|release)$/.test(task.action) !== (entry.release !== undefined)) return undefined
  const namings = namingsIn(task.argumentSources)
  const texts = (key: RegExp): string[] => namings.flatMap(([each, text]) => (key.test(each) ? text : []))
  const isOpen = (text: string): boolean => /\{[{%]/.test(text)
  const [kinds, names] = [texts(/^kind$/), texts(/^(release_)?name$/)]
  const isOtherKind =
    kinds.length > 0 && kinds.every(kind => !isOpen(kind) && kind.toLowerCase() !== entry.kind.toLowerCase())
  if (!isOtherKind && names.includes(entry.release?.name ?? entry.name)) return 'names'
  const hasSource = !entry.release && texts(/^(|src|template|path|files|(resource_)?definition|inline)$/).length > 0
  if (hasSource || names.length === 0) return 'may'
  return !isOtherKind && names.some(isOpen) ? 'may' : undefined
}
