import { InputError } from '../values/input-error.js'
import type { Dict } from '../values/value.js'
import type { Host } from './engine.js'
import { Templar } from './templar.js'

interface IsolatedHost extends Pick<Host, 'signal' | 'load' | 'warn'> {
  /** What to tell a template that calls a lookup. */
  noLookup(name: string): string
}

/** For templates that see `variables` alone, and none of a play's variables, lookups or plugins. */
export function isolatedTemplar(variables: Dict, surroundings: IsolatedHost): Templar {
  const host: Host = {
    ...surroundings,
    legacy: false,
    brokenConditionals: false,
    isAuthored: () => false,
    lookup: name => Promise.reject(new InputError(surroundings.noLookup(name))),
    plugin: () => undefined,
  }
  return new Templar({ get: name => variables.get(name), names: () => Array.from(variables.keys(), String) }, host)
}
