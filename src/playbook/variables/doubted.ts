import type { Doubts } from '../../machine/doubts.js'
import type { Variables } from '../../templating/engine.js'
import type { HostState, Stage } from '../run/state.js'
import { hostVarsOf, lazyDict } from './precedence.js'

const BUILT_IN = /^(ansible_.*|lookup|query|q|range|dict|now|omit|undef)$/

/** A host's variables, such that `doubts` takes on those of each one that is read, by whatever way. */
export function doubted(variables: Variables, stage: Stage, host: HostState | undefined, doubts: Doubts): Variables {
  const watched: Variables = {
    names: () => variables.names(),
    get(name) {
      const mayMatter = (name === 'hostvars' || name === 'vars') && isAnyInDoubt(stage)
      if (mayMatter && name === 'hostvars')
        return hostVarsOf(stage, (theirs, other) => {
          noteMissing(theirs, other, doubts)
          return doubted(theirs, stage, other, doubts)
        })
      if (mayMatter) {
        if (host) noteMissing(variables, host, doubts)
        return lazyDict(watched)
      }
      const ofFiles = stage.varsFileDoubts.get(host) ?? stage.varsFileDoubts.get(undefined)
      const value = variables.get(name)
      for (const origin of [host?.doubts.get(name), ofFiles?.get(name)]) if (origin) doubts.inherit(origin)
      if (value === undefined && host?.lacksVariables && !BUILT_IN.test(name)) doubts.noteUnknowable()
      return value
    },
  }
  return watched
}

/** A mapping does not tell which missing key is asked for, so any that the real run may have counts. */
function noteMissing(variables: Variables, host: HostState, doubts: Doubts): void {
  if (host.lacksVariables) doubts.noteUnknowable()
  for (const [name, origin] of host.doubts) if (variables.get(name) === undefined) doubts.inherit(origin)
}

const isAnyInDoubt = ({ run, varsFileDoubts }: Stage): boolean =>
  [...run.hosts.values()].some(host => host.lacksVariables || host.doubts.size > 0) ||
  [...varsFileDoubts.values()].some(byName => byName.size > 0)
