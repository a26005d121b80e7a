import { after, type Awaitable } from '../../templating/awaitable.js'
import type { Variables } from '../../templating/engine.js'
import { bound } from '../../templating/lazy.js'
import { Computed, LazyDict, type Dict, type Key, type Value } from '../../values/value.js'
import { lineage, varsOf, type Node, type Role } from '../model.js'
import { ownFoldersOf } from '../paths.js'
import { stateOf, type HostState, type PlayRun } from '../run/state.js'
import { injectedFacts } from './facts.js'
import { layered, type Layer } from './layers.js'
import { otherSpellings } from './login.js'
import { fallbackVariables, hostNameVariables, magicVariables, unlistedHostVariables } from './magic.js'
import { perRevision } from './per-revision.js'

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
  addAsOne(layers, inner, each => each.params ?? each.includerParams)
  for (const { params } of chain) layers.push(params)
  if (host) layers.push(host.setFacts, host.includedVars)
  addAsOne(layers, inner, each => (each.keywords.has('vars') ? varsOf(each) : undefined))
  // An import_role's variables are also the role's own, which matters only when mappings merge.
  for (const [n, each] of inner.entries())
    if (each.isImport && n > 0 && inner[n - 1]?.role !== each.role) layers.push(varsOf(each))
  if (role) layers.push(role.entryVars)
  for (const { vars } of family) layers.push(vars)
  for (const { vars, entryVars } of chain.slice(1)) layers.push(vars, entryVars)
  for (const { vars } of shared) layers.push(vars)
  layers.push(...(playRun.varsFiles.get(host) ?? playRun.varsFiles.get(undefined) ?? []).toReversed(), varsOf(play))
  if (host) layers.push(...ownLayers(playRun, host, node))
  for (const { defaults } of chain.concat(family, shared)) layers.push(defaults)
  layers.push(
    otherSpellings(layers, layers.length, () => variables),
    fallbackVariables(view),
  )

  const { mergesHashes } = run.options.settings
  const plain = layered(layers, mergesHashes)
  const variables: Variables = {
    get: name => (name === 'hostvars' ? hostVars(playRun) : name === 'vars' ? varsDict(variables) : plain.get(name)),
    names: () => new Set([...plain.names(), 'hostvars', 'vars']),
  }
  return variables
}

/** Among a task and the blocks and includes around it, the nearest wins outright, whatever `hash_behaviour` says. */
function addAsOne(layers: Layer[], nodes: Node[], variablesOf: (node: Node) => Dict | undefined): void {
  const own = nodes.map(variablesOf).filter(each => each !== undefined)
  if (own.length < 2) return void layers.push(...own)
  const nearest = layered(own, false)
  layers.push({ get: name => nearest.get(name), keys: () => nearest.names() })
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
  if (!playRun.run.inventory.hosts.has(host.name)) layers.push(unlistedHostVariables({ playRun, host }))
  const plain = layered(layers, options.settings.mergesHashes)
  return { get: name => (name === 'hostvars' ? hostVars(playRun) : plain.get(name)), names: () => plain.names() }
}

/** Fetches what Python vars plugins have for these hosts. Their variables lack it until then. */
export function prepareVariables(playRun: PlayRun, node: Node | undefined, hosts: HostState[]): Awaitable<void> {
  const { run, play } = playRun
  const entries = hosts.map(host => host.entry)
  // A syntax check must work without the keys to any secrets.
  if (run.options.inspect.length) return undefined
  return run.inventoryVars.prepare(run, entries, [varsFoldersOf(playRun, node), play.folder].flat())
}

/** Where `group_vars` and `host_vars` count besides the inventory's, as `playbook_vars_root` has it. */
function varsFoldersOf({ run, play }: PlayRun, node?: Node): string | string[] {
  const root = node && node !== play ? run.options.settings.varsRoot : 'top'
  return node && root !== 'top' ? ownFoldersOf(node).slice(0, root === 'all' ? undefined : 1) : play.folder
}

function ownLayers(playRun: PlayRun, host: HostState, node?: Node): Layer[] {
  const { run } = playRun
  const folders = varsFoldersOf(playRun, node)
  const fromInventory = [run.inventoryVars.of(run, host.entry, folders), hostNameVariables({ playRun, host })]
  return [injectedFacts(host.facts, run.options.settings.injectFacts), ...fromInventory]
}

const withDependencies = (role: Role): Role[] => [role, ...role.dependencies.toReversed().flatMap(withDependencies)]

/** A mapping that asks for a variable only when it is read. */
const dictOver = (names: Iterable<string>, valueOf: (name: string) => Value): LazyDict =>
  new LazyDict(Array.from(names, name => [name, new Computed(() => valueOf(name))]))

/** The variable `vars`. Within it, `vars` is empty, or it could not be printed. */
export const varsDict = (variables: Variables): Dict =>
  dictOver(variables.names(), name => (name === 'vars' ? new Map() : (variables.get(name) ?? null)))

const hostVars = perRevision(hostVarsOf)

/** Gives a host's variables as one reader sees them. */
type Watch = (variables: Variables, host: HostState) => Variables

/** Each host's variables, rendered as that host sees them. An unlisted `localhost` is there, though not among the keys. */
export function hostVarsOf(playRun: PlayRun, watch?: Watch): Dict {
  const { run } = playRun
  const ofHost = (hostName: Key): Computed | undefined => {
    const entry = run.inventory.find(String(hostName))
    if (!entry) return undefined
    return new Computed(() => {
      const host = stateOf(run, entry)
      return after(prepareVariables(playRun, undefined, [host]), () => {
        const plain = hostVariables(playRun, host)
        const variables = watch?.(plain, host) ?? plain
        return dictOver(variables.names(), name => bound(variables.get(name) ?? null, reader => reader.over(variables)))
      })
    })
  }
  return new LazyDict(
    Array.from(run.inventory.hosts.keys(), name => [name, ofHost(name) ?? null]),
    ofHost,
  )
}
