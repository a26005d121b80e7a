import type { Doubts } from '../../machine/doubts.js'
import type { Variables } from '../../templating/engine.js'
import type { HostState, PlayRun } from '../run/state.js'
import { hostVarsOf, varsDict } from './precedence.js'

const BUILT_IN = /^(ansible_.*|lookup|query|q|range|dict|now|omit|undef)$/

/** Wraps a host's variables, so that reading one adds its doubts to `doubts`. */
export function withDoubts(
  variables: Variables,
  playRun: PlayRun,
  host: HostState | undefined,
  doubts: Doubts,
): Variables {
  const watched: Variables = {
    names: () => variables.names(),
    get(name) {
      const mayMatter = (name === 'hostvars' || name === 'vars') && isAnyInDoubt(playRun)
      if (mayMatter && name === 'hostvars')
        return hostVarsOf(playRun, (theirs, other) => {
          noteMissing(theirs, other, doubts)
          return withDoubts(theirs, playRun, other, doubts)
        })
      if (mayMatter) {
        if (host) noteMissing(variables, host, doubts)
        return varsDict(watched)
      }
      const ofFiles = playRun.varsFileDoubts.get(host) ?? playRun.varsFileDoubts.get(undefined)
      const value = variables.get(name)
      for (const origin of [host?.doubts.get(name), ofFiles?.get(name)]) if (origin) doubts.inherit(origin)
      if (value === undefined && host?.lacksVariables && !BUILT_IN.test(name)) doubts.noteUnknowable()
      if (host?.lacksFacts && (name === 'ansible_facts' || (value === undefined && name.startsWith('ansible_'))))
        doubts.noteUnknowable()
      return value
    },
  }
  return watched
}

/** A mapping cannot see which missing key is read, so every variable that the real run may have counts. */
function noteMissing(variables: Variables, host: HostState, doubts: Doubts): void {
  if (host.lacksVariables || host.lacksFacts) doubts.noteUnknowable()
  for (const [name, origin] of host.doubts) if (variables.get(name) === undefined) doubts.inherit(origin)
}

const isAnyInDoubt = ({ run, varsFileDoubts }: PlayRun): boolean =>
  [...run.hosts.values()].some(host => host.lacksVariables || host.lacksFacts || host.doubts.size > 0) ||
  [...varsFileDoubts.values()].some(byName => byName.size > 0)
