import { UnknownCallable } from '../../templating/library.js'
import { type InputError, asSentence, formatLocation, type Location } from '../../values/input-error.js'
import { runError } from '../errors.js'
import type { FoundPlugin, NamedType } from '../plugins/plugins.js'
import { deprecationNotice } from '../plugins/python/deprecation.js'
import type { Run } from '../run/state.js'
import { BUILTIN, QUALIFIED, type Reach, type Removal } from './collections.js'

export interface Routed {
  /** Where the redirects end. */
  name: string
  /** For a module: the action that runs it. */
  actionPlugin?: string
}

export type RoutedType = NamedType | 'filter' | 'test'

export interface Search {
  run: Run
  reach?: Reach
  /** Where the name is written. */
  location?: Location
}

/** Follows a full name's redirects, as far as one that `isFound`. Warns of a deprecation, and throws at a tombstone. */
export function follow(type: RoutedType, written: string, search: Search, isFound: (name: string) => boolean): Routed {
  // A task's module ends the run, as a missing file does. What a template names fails only its task.
  const failure = (message: string): InputError =>
    type === 'module' || type === 'action' ? runError(message) : new UnknownCallable(message)
  const seen = new Set<string>()
  for (let name = written; ;) {
    if (seen.has(name))
      throw failure(`The redirects of the ${type} '${written}' go in a circle: ${[...seen, name].join(' -> ')}.`)
    seen.add(name)
    const route = isFound(name) ? undefined : search.run.collections.routeOf(type, name, search.reach)
    if (route?.tombstone) throw failure(`The ${type} '${name}' has been removed. ${adviceIn(route.tombstone)}`)
    if (route?.deprecation) warnOnce(type, name, route.deprecation, search)
    if (!route?.redirect) return { name, actionPlugin: route?.action_plugin }
    if (!QUALIFIED.test(route.redirect))
      throw failure(
        `The ${type} '${name}' redirects to '${route.redirect}'. Its meta/runtime.yml must give the full name.`,
      )
    name = route.redirect
  }
}

const adviceIn = ({ warning_text: text }: Removal): string => asSentence(text?.trim() || 'Use another')

function warnOnce(type: RoutedType, name: string, removal: Removal, { run, location }: Search): void {
  const { warnedOf } = run.collections
  // A module and its action are often both marked.
  const key = `${type === 'action' ? 'module' : type} ${name}`
  if (warnedOf.has(key) || !run.options.settings.config.get('DEPRECATION_WARNINGS')) return
  warnedOf.add(key)
  const when = removal.removal_date ?? removal.removal_version
  const notice = deprecationNotice(`The ${type} '${name}'. ${adviceIn(removal)}`, when, name.split('.', 2).join('.'))
  run.emit({ event: 'warning', message: location ? `${formatLocation(location)}: ${notice}` : notice })
}

/** A short name that is none of the user's is ansible-core's, which may have moved it to a collection. */
export const fullNameOf = (name: string): string => name.replace(/^(ansible\.legacy\.)?(?=[^.]+$)/, `${BUILTIN}.`)

/** The user's or a collection's plugin, or else the name at which routing ended. */
export function findPlugin(
  type: NamedType,
  name: string,
  search: Search,
  isOurs: (name: string) => boolean,
): Routed & Partial<FoundPlugin> {
  const { run, reach } = search
  const fileOf = (each: string): string | undefined =>
    !each.includes('.') || run.collections.locate(each, reach) ? run.plugins.fileOf(type, each) : undefined
  // Reading ansible-core's table is dear, and has nothing to say of what it still has.
  const isCore = (each: string): boolean =>
    each.startsWith(`${BUILTIN}.`) && Boolean(fileOf(each) ?? (type === 'action' && run.plugins.fileOf('module', each)))
  const routed = follow(type, name, search, each => isOurs(each) || isCore(each))
  return { ...routed, file: isOurs(routed.name) ? undefined : fileOf(routed.name) }
}
