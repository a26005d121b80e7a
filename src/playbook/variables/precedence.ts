import type { Variables } from '../../templating/engine.js'
import type { Templar } from '../../templating/templar.js'
import { Computed, type Dict, type Key, type Value } from '../../values/value.js'
import { lineage, varsOf, type Node, type Role } from '../model.js'
import { searchPathOf } from '../paths.js'
import { stateOf, type HostState, type PlayRun } from '../run/state.js'
import { layered, type Layer } from './layers.js'
import { fallbackVariables, hostNameVariables, magicVariables } from './magic.js'

/** What a task sees, in Ansible's order of precedence, highest first. */
export function variablesFor(playRun: PlayRun, node: Node, host?: HostState): Variables {
  const { run, play } = playRun
  const { role } = node
  const nodes = lineage(node)
  const inner = nodes.slice(0, nodes.indexOf(play))
  const chain = role ? [role, ...role.parents.toReversed()] : []
  const family = role ? withDependencies(role) : []
  const shared = play.roles.toReversed().flatMap(withDependencies)
  const view = { playRun, node, host }
  // Every task builds this, so it is filled in place, with no lists in between.
  const layers: Layer[] = [magicVariables(view), run.extraVars]
  for (const { params } of inner) if (params) layers.push(params)
  for (const { params } of chain) layers.push(params)
  if (host) layers.push(host.setFacts, host.includedVars)
  for (const each of inner) if (each.keywords.has('vars')) layers.push(varsOf(each))
  if (role) layers.push(role.entryVars)
  for (const { vars } of family) layers.push(vars)
  for (const { vars, entryVars } of chain.slice(1)) layers.push(vars, entryVars)
  for (const { vars } of shared) layers.push(vars)
  layers.push(...(playRun.varsFiles.get(host) ?? playRun.varsFiles.get(undefined) ?? []).toReversed(), varsOf(play))
  if (host) layers.push(...ownLayers(playRun, host, node))
  for (const { defaults } of chain.concat(family, shared)) layers.push(defaults)
  layers.push(fallbackVariables(view))

  const { mergesHashes } = run.options.settings
  const plain = layered(layers, mergesHashes)
  return {
    get: name =>
      name === 'hostvars' ? new HostVars(playRun) : name === 'vars' ? asDict(plain, value => value) : plain.get(name),
    names: () => plain.names(),
  }
}

/** What `hostvars` shows of a host: nothing of the play or the task. */
export function hostVariables(playRun: PlayRun, host: HostState): Variables {
  const { extraVars, options } = playRun.run
  const layers = [
    magicVariables({ playRun, host }),
    extraVars,
    host.setFacts,
    host.includedVars,
    ...ownLayers(playRun, host),
  ]
  const plain = layered(layers, options.settings.mergesHashes)
  return { get: name => (name === 'hostvars' ? new HostVars(playRun) : plain.get(name)), names: () => plain.names() }
}

function ownLayers(playRun: PlayRun, host: HostState, node?: Node): Layer[] {
  const { run, play } = playRun
  const root = node && node !== play ? run.options.settings.varsRoot : 'top'
  const folders =
    node && root !== 'top' ? searchPathOf(play, node).slice(0, root === 'all' ? undefined : 1) : play.folder
  const fromInventory = [run.inventoryVars.of(run, host.entry, folders), hostNameVariables({ playRun, host })]
  return run.options.settings.injectFacts ? [host.facts, ...fromInventory] : fromInventory
}

const withDependencies = (role: Role): Role[] => [role, ...role.dependencies.toReversed().flatMap(withDependencies)]

const asDict = (variables: Variables, wrap: (value: Value) => Value): Dict =>
  new Map(Array.from(variables.names(), name => [name, wrap(variables.get(name) ?? null)]))

/** Gives a host's variables as one reader sees them. */
type Watch = (variables: Variables, host: HostState) => Variables

export const hostVarsOf = (playRun: PlayRun, watch: Watch): Dict => new HostVars(playRun, watch)

/** A mapping that asks for a variable only when it is read. */
export const lazyDict = (variables: Variables, wrap = (value: Value): Value => value): Dict =>
  new Map(Array.from(variables.names(), name => [name, new Computed(() => wrap(variables.get(name) ?? null))]))

/** Each host's variables, rendered as that host sees them, and only as far as they are read. */
class HostVars extends Map<Key, Value> {
  constructor(
    private readonly playRun: PlayRun,
    private readonly watch?: Watch,
  ) {
    super()
    for (const name of playRun.run.inventory.hosts.keys()) this.set(name, this.lazily(name) ?? null)
  }

  /** An unlisted `localhost` can be asked for, though it is not among the keys. */
  override get(name: Key): Value | undefined {
    return super.get(name) ?? this.lazily(String(name))
  }

  override has(name: Key): boolean {
    return this.get(name) !== undefined
  }

  private lazily(name: string): Computed | undefined {
    const { playRun, watch } = this
    const entry = playRun.run.inventory.find(name)
    if (!entry) return undefined
    return new Computed(() => {
      const host = stateOf(playRun.run, entry)
      const plain = hostVariables(playRun, host)
      const variables = watch?.(plain, host) ?? plain
      const rendered = (value: Value): Value => new Computed(caller => (caller as Templar).over(variables).deep(value))
      const wrap = (value: Value): Value => (typeof value === 'object' && value !== null ? rendered(value) : value)
      return watch ? lazyDict(variables, wrap) : asDict(variables, wrap)
    })
  }
}
