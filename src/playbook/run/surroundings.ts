import type { Host } from '../../templating/engine.js'
import { Templar } from '../../templating/templar.js'
import { InputError } from '../../values/input-error.js'
import { suggest } from '../../values/suggest.js'
import { readTextFile } from '../../values/text-file.js'
import type { Surroundings } from '../lookups/define.js'
import { LOOKUPS, findLookup } from '../lookups/index.js'
import type { Node, Play } from '../model.js'
import { variablesFor } from '../variables.js'
import type { HostState, Run } from './state.js'

export function surroundingsOf(run: Run, play: Play, _node: Node): Surroundings {
  const { env, signal, check } = run.options
  const cwd = play.folder
  return {
    cwd,
    env,
    signal,
    checkMode: check,
    searchPath: [cwd],
    readText: readTextFile,
    author: text => run.sources.author(text),
    markSecret: text => run.modules.secrets.add(text),
    invoke: (name, args) =>
      run.modules.invoke(name, args, { checkMode: check ? 'forecast' : 'off', diffMode: false, signal, env, cwd }),
  }
}

export function templarFor(run: Run, play: Play, node: Node, host?: HostState): Templar {
  const around = surroundingsOf(run, play, node)
  const outside: Host = {
    legacy: false,
    brokenConditionals: false,
    isAuthored: text => run.sources.isAuthored(text),
    async lookup(name, terms, options, engine) {
      const lookup = findLookup(name)
      if (!lookup) throw new InputError(`there is no such lookup.${suggest(name, LOOKUPS.keys())}`)
      return lookup(terms, options, around, engine)
    },
    plugin: (kind, name) => run.plugins.findCallable(kind, name, around),
    load: () => undefined,
    warn: message => run.emit({ event: 'warning', message }),
  }
  return new Templar(variablesFor(run, play, node, host), outside)
}
