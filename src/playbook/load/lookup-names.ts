import { learnSecretObjects } from '../../module/secrets/learn-objects.js'
import { INSTALL_ADVICE } from '../../python/install.js'
import { after, type Awaitable } from '../../templating/awaitable.js'
import type { Callable } from '../../templating/engine.js'
import { onlyReads } from '../../templating/legacy-hint.js'
import { UnknownCallable, builtInNames, findCallable, type Kind } from '../../templating/library.js'
import { InputError } from '../../values/input-error.js'
import type { Value } from '../../values/value.js'
import type { Lookup, LookupContext } from '../lookups/define.js'
import { LOOKUPS, findLookup } from '../lookups/index.js'
import { isOurFunction, type FoundPlugin } from '../plugins/plugins.js'
import { pythonLookup } from '../plugins/python/lookup.js'
import type { Run } from '../run/state.js'
import { findPlugin, follow, fullNameOf, type Search } from './routing.js'
import { missingPart, unknownHint } from './unknown-names.js'

/** The name is right, but something must be installed for it. */
export class MissingPlugin extends InputError {}

export function lookupNamed(name: string, run: Run): Lookup {
  const routed = routeLookup(name, { run })
  const lookup = typeof routed === 'function' ? routed : pythonLookup(routed, run)
  return async (...given) => {
    const ask = async (): Promise<Value[]> => lookup(...given)
    const found = await (onlyReads(name) ? ask() : run.modules.readAhead.without(ask))
    learnSecretObjects(run.modules.secrets, found)
    return found
  }
}

/** A lookup of ours, or the Python plugin that the name leads to. */
export function routeLookup(name: string, search: Search): Lookup | FoundPlugin {
  const { run } = search
  const short = name.replace(/^ansible\.legacy\./, '')
  // A user's plugin takes the built-in one's place. One for Kubernetes is a copy of the original.
  const own = /\.|^(k8s|kustomize)$/.test(short) ? undefined : run.plugins.fileOf('lookup', short)
  const ours = own ? undefined : findLookup(name)
  if (ours) return ours
  const found = findPlugin(
    'lookup',
    own ? short : fullNameOf(name),
    search,
    each => !own && findLookup(each) !== undefined,
  )
  const { file } = found
  if (file && run.installs.first) return { name: found.name, file }
  if (file) throw new MissingPlugin(`The lookup plugin ${file} needs ansible-core. ${INSTALL_ADVICE}`)
  const redirected = findLookup(found.name)
  if (redirected) return redirected
  const missing = missingPart('lookup', found.name, run)
  if (missing) throw new MissingPlugin(`The lookup '${name}' needs ${missing}`)
  throw new InputError(`There is no lookup '${name}'.${unknownHint('lookup', name, LOOKUPS.keys(), run)}`)
}

/** A filter or a test that `templating` lacks, or that the user has replaced. */
export function functionNamed(
  kind: Kind,
  name: string,
  context: LookupContext,
  run: Run,
): Awaitable<Callable | undefined> {
  const own = (wanted: string): Awaitable<Callable | undefined> => run.plugins.findCallable(kind, wanted, context)
  if (isOurFunction(kind, name)) return own(name)
  return after(routeFunction(kind, name, { run }, context.signal), target =>
    findCallable({ plugin: () => own(target) }, kind, target),
  )
}

/** The name of the filter or test that a name leads to. Throws if there is none. */
export function routeFunction(kind: Kind, name: string, search: Search, signal?: AbortSignal): Awaitable<string> {
  const { run } = search
  const routed = (): Awaitable<string> => {
    const target = follow(kind, fullNameOf(name), search, each => isOurFunction(kind, each)).name
    if (isOurFunction(kind, target)) return target
    return after(run.plugins.findOwn(kind, target, signal), own => {
      if (own) return target
      const missing = missingPart(kind, target, run)
      if (missing) throw new UnknownCallable(`The ${kind} '${name}' needs ${missing}`)
      throw new UnknownCallable(`No ${kind} named '${name}'.${unknownHint(kind, name, builtInNames(kind), run)}`)
    })
  }
  if (isOurFunction(kind, name)) return name
  if (fullNameOf(name) === name) return routed()
  const own = run.plugins.findOwn(kind, name, signal)
  if (!(own instanceof Promise)) return own ? name : routed()
  // Ansible passes over a file of the user's that it cannot load.
  const despite = async (fault: unknown): Promise<string> => {
    if (!(fault instanceof InputError)) throw fault
    try {
      return await routed()
    } catch (error) {
      throw error instanceof UnknownCallable ? new UnknownCallable(`${error.message} ${fault.message}`) : error
    }
  }
  return own.then(found => (found ? name : routed()), despite)
}
