import { InputError, asSentence } from '../../values/input-error.js'
import type { FoundPlugin, NamedType } from '../plugins/plugins.js'
import { deprecationNotice } from '../plugins/python/deprecation.js'
import type { Run } from '../run/state.js'
import { BUILTIN, type Reach, type Route } from './collections.js'

export interface Routed {
  /** Where the redirects end. */
  name: string
  /** For a module: the action that runs it. */
  actionPlugin?: string
}

/** Follows a full name's redirects, as far as one that `isFound`. Warns of a deprecation, and throws at a tombstone. */
export function follow(
  type: NamedType | 'filter' | 'test',
  written: string,
  run: Run,
  isFound: (name: string) => boolean,
  reach?: Reach,
): Routed {
  const seen = new Set<string>()
  for (let name = written; ;) {
    if (seen.has(name))
      throw new InputError(`The redirects of the ${type} '${written}' go in a circle: ${[...seen].join(' -> ')}.`)
    seen.add(name)
    const route = isFound(name) ? undefined : run.collections.routeOf(type, name, reach)
    if (route) announce(`The ${type} '${name}'`, name.split('.', 2).join('.'), route, run)
    if (!route?.redirect) return { name, actionPlugin: route?.action_plugin }
    name = route.redirect
  }
}

function announce(subject: string, collection: string, { tombstone, deprecation }: Route, run: Run): void {
  const advice = asSentence((tombstone ?? deprecation)?.warning_text ?? 'Use another')
  if (tombstone) throw new InputError(`${subject} has been removed. ${advice}`)
  if (!deprecation || !run.options.settings.config.get('DEPRECATION_WARNINGS')) return
  const when = deprecation.removal_date ?? deprecation.removal_version
  run.emit({ event: 'warning', message: deprecationNotice(`${subject}. ${advice}`, when, collection) })
}

/** A short name that is none of the user's is ansible-core's, which may have moved it to a collection. */
export const fullNameOf = (name: string): string => name.replace(/^(ansible\.legacy\.)?(?=[^.]+$)/, `${BUILTIN}.`)

/** The user's or a collection's plugin, or else the name at which routing ended. */
export function findPlugin(
  type: NamedType,
  name: string,
  run: Run,
  isOurs: (name: string) => boolean,
  reach?: Reach,
): Routed & Partial<FoundPlugin> {
  const fileOf = (each: string): string | undefined =>
    !each.includes('.') || run.collections.locate(each, reach) ? run.plugins.fileOf(type, each) : undefined
  // Reading ansible-core's table is dear, and has nothing to say of what it still has.
  const isCore = (each: string): boolean =>
    each.startsWith(`${BUILTIN}.`) && Boolean(fileOf(each) ?? (type === 'action' && run.plugins.fileOf('module', each)))
  const routed = follow(type, name, run, each => isOurs(each) || isCore(each), reach)
  return { ...routed, file: isOurs(routed.name) ? undefined : fileOf(routed.name) }
}
