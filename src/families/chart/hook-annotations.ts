import sortBy from 'lodash/sortBy.js'
import uniq from 'lodash/uniq.js'
import { nameOf } from '../../kube/object/resource.js'
import { dig } from '../../values/json.js'
import { suggest } from '../../values/suggest.js'
import { annotationOf, titleOf, type Document } from './documents.js'
import { inInstallOrder } from './kind-order.js'

export const HOOK_ANNOTATION = 'helm.sh/hook'

export type Phase = 'install' | 'upgrade' | 'rollback' | 'delete'
export type HookEvent = `${'pre' | 'post'}-${Phase}` | 'test' | 'test-failure'

export interface Hook extends Document {
  events: HookEvent[]
  weight: number
  /** As written: with none, the default applies. */
  deletePolicies: string[]
  logPolicies: string[]
}

const PHASES = ['install', 'upgrade', 'rollback', 'delete']
const EVENTS = [...PHASES.flatMap(phase => [`pre-${phase}`, `post-${phase}`]), 'test', 'test-success', 'test-failure']
const LOG_POLICIES = ['hook-succeeded', 'hook-failed']
const DELETE_POLICIES = ['before-hook-creation', ...LOG_POLICIES]

export const isHook = ({ object }: Document): boolean =>
  dig(object, 'metadata', 'annotations', HOOK_ANNOTATION) !== undefined

/** Undefined for a hook with an unknown event: as in Helm, it is neither run nor installed. */
export function hookOf(document: Document, warn: (message: string) => void): Hook | undefined {
  const where = `${document.source}: ${titleOf(document)}`
  const wordsOf = (key: string): string[] =>
    (annotationOf(document.object, key) ?? '').split(',').flatMap(word => word.trim().toLowerCase() || [])
  const policies = (key: string, known: string[]): string[] =>
    wordsOf(key).filter(word => {
      if (!known.includes(word))
        warn(`${where} has the unknown ${key} '${word}', which is skipped.${suggest(word, known)}`)
      return known.includes(word)
    })

  const events = wordsOf(HOOK_ANNOTATION)
  const unknown = events.length ? events.find(event => !EVENTS.includes(event)) : ''
  if (unknown !== undefined) {
    warn(`${where} is skipped: '${unknown}' is an unknown hook event.${suggest(unknown, EVENTS)}`)
    return undefined
  }
  const weight = annotationOf(document.object, 'helm.sh/hook-weight') ?? '0'
  const isWhole = /^[-+]?\d{1,15}$/.test(weight)
  if (!isWhole) warn(`${where} has the weight '${weight}', which is no whole number and counts as 0.`)
  return {
    ...document,
    events: uniq(events.map(event => (event === 'test-success' ? 'test' : event))) as HookEvent[],
    weight: isWhole ? Number(weight) || 0 : 0,
    deletePolicies: policies('helm.sh/hook-delete-policy', DELETE_POLICIES),
    logPolicies: policies('helm.sh/hook-output-log-policy', LOG_POLICIES),
  }
}

/** The hooks of some events in the order that they run: by weight, then name, then kind. */
export const hooksFor = (hooks: Hook[], events: HookEvent[]): Hook[] =>
  sortBy(inInstallOrder(hooks.filter(hook => hook.events.some(event => events.includes(event)))), [
    hook => hook.weight,
    hook => nameOf(hook.object),
  ])
