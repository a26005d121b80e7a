import type { Variables } from '../templating/engine.js'
import { InputError } from '../values/input-error.js'
import { dictOf, isDict, type Dict } from '../values/value.js'
import { lineage, type Node, type Play } from './model.js'
import type { HostState, Run } from './run/state.js'

/** The first layer that has a name wins. Nothing is copied, so a task's cost does not grow with the number of variables. */
export function layered(layers: Dict[]): Variables {
  return {
    get: name => layers.find(layer => layer.has(name))?.get(name),
    names: () => layers.flatMap(layer => Array.from(layer.keys(), String)),
  }
}

/** What a task sees, in Ansible's order of precedence. */
export function variablesFor(run: Run, play: Play, node: Node, host?: HostState): Variables {
  const { check, diff, verbosity } = run.options
  const magic = dictOf({
    inventory_hostname: host?.name,
    playbook_dir: play.folder,
    ansible_check_mode: check,
    ansible_diff_mode: diff,
    ansible_verbosity: verbosity,
  })
  const written = lineage(node).map(each => each.keywords.get('vars'))
  return layered([magic, run.extraVars, ...[host?.setFacts, ...written, host?.facts].filter(isDict)])
}

export function checkVariableName(name: string): string {
  if (/^[A-Za-z_]\w*$/.test(name) && !/^(true|false|none|True|False|None|not)$/.test(name)) return name
  throw new InputError(`'${name}' cannot name a variable. Use letters, digits and _, and start with a letter or _.`)
}
