import { learnSecretObjects } from '../../module/secrets/learn-objects.js'
import { INSTALL_ADVICE } from '../../python/install.js'
import { after, type Awaitable } from '../../templating/awaitable.js'
import type { Callable } from '../../templating/engine.js'
import { findCallable, type Kind } from '../../templating/library.js'
import { InputError } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import type { Lookup, LookupContext } from '../lookups/define.js'
import { LOOKUPS, findLookup } from '../lookups/index.js'
import { isOurFunction } from '../plugins/plugins.js'
import { pythonLookup } from '../plugins/python/lookup.js'
import type { Run } from '../run/state.js'
import { findPlugin, follow, fullNameOf } from './routing.js'
import { missingPart } from './without-ansible.js'

/** The name is right, but something must be installed for it. */
export class MissingPlugin extends InputError {}

export function lookupNamed(name: string, run: Run): Lookup {
  const lookup = resolveLookup(name, run)
  return async (...given) => {
    const found = await lookup(...given)
    learnSecretObjects(run.modules.secrets, found)
    return found
  }
}

function resolveLookup(name: string, run: Run): Lookup {
  const short = name.replace(/^ansible\.legacy\./, '')
  // A user's plugin takes the built-in one's place. One for Kubernetes is a copy of the original.
  const own = /\.|^(k8s|kustomize)$/.test(short) ? undefined : run.plugins.fileOf('lookup', short)
  const ours = own ? undefined : findLookup(name)
  if (ours) return ours
  const found = findPlugin(
    'lookup',
    own ? short : fullNameOf(name),
    run,
    each => !own && findLookup(each) !== undefined,
  )
  const { file } = found
  if (file && run.installs.first) return pythonLookup({ name: found.name, file }, run)
  if (file) throw new MissingPlugin(`The lookup plugin ${file} needs ansible-core. ${INSTALL_ADVICE}`)
  const redirected = findLookup(found.name)
  if (redirected) return redirected
  const missing = missingPart('lookup', found.name, run)
  if (missing) throw new MissingPlugin(`The lookup '${name}' needs ${missing}`)
  throw new InputError(
    `There is no lookup '${name}'.${suggest(name, [...LOOKUPS.keys(), ...run.plugins.namesOf('lookup')])}`,
  )
}

/** A filter or a test that `templating` lacks, or that the user has replaced. */
export function functionNamed(
  kind: Kind,
  name: string,
  context: LookupContext,
  run: Run,
): Awaitable<Callable | undefined> {
  const own = (wanted: string): Awaitable<Callable | undefined> => run.plugins.findCallable(kind, wanted, context)
  const full = fullNameOf(name)
  const routed = (): Awaitable<Callable | undefined> => {
    const target = follow(kind, full, run, each => isOurFunction(kind, each)).name
    return findCallable({ plugin: () => own(target) }, kind, target)
  }
  if (isOurFunction(kind, name)) return own(name)
  return full === name ? routed() : after(own(name), found => found ?? routed())
}
