import { createHash } from 'node:crypto'
import sortBy from 'lodash/sortBy.js'
import { LIMITS } from '../../../values/limits.js'
import type { Node, Relationship } from '../parse/blueprint.js'
import type { Scaling } from './groups.js'

export type Population = Map<Node, Instance[]>

export interface Instance {
  id: string
  /** Its place among its node's instances, from 1. */
  index: number
  node: Node
  /** Which copy it belongs to, from 0, of each group or node that it multiplies with. */
  copies: Map<string, number>
  links: { relationship: Relationship; target: Instance }[]
  population: Population
}

/** Multiplies the nodes, and joins each instance to those of its targets. */
export function populate(deployment: string, { counts, chains }: Scaling): Population {
  const population: Population = new Map()
  const nodeNames = new Set(Array.from(chains.keys(), node => node.name))
  let total = 0
  for (const [node, chain] of chains) {
    total += chain.reduce((product, group) => product * (counts.get(group) ?? 1), 1)
    if (total > LIMITS.nodeInstances)
      throw node.yaml.error(`With '${node.name}' the blueprint has over ${LIMITS.nodeInstances} node instances.`)
    const instances = combinations(chain, counts).map((pairs, position): Instance => {
      const copies = new Map(pairs)
      const links = node.relationships.flatMap(relationship => {
        // Only a group or containment pairs instances off. Otherwise each is joined to all.
        const pairsOff = (group: string): boolean => relationship.target === node.container || !nodeNames.has(group)
        const targets = (population.get(relationship.target) ?? []).filter(other => agree(copies, other, pairsOff))
        const isToOne = relationship.properties.get('connection_type')?.value === 'all_to_one'
        return (isToOne ? targets.slice(0, 1) : targets).map(target => ({ relationship, target }))
      })
      return { id: idOf(deployment, node, pairs), index: position + 1, node, copies, links, population }
    })
    population.set(node, instances)
  }
  return population
}

type Copies = [group: string, copy: number][]

function combinations(chain: string[], counts: Map<string, number>): Copies[] {
  if (chain.some(group => counts.get(group) === 0)) return []
  return chain.reduce<Copies[]>(
    (all, group) =>
      all.flatMap(outer =>
        Array.from({ length: counts.get(group) ?? 1 }, (_, copy): Copies => [...outer, [group, copy]]),
      ),
    [[]],
  )
}

/** It depends on no count, so scaling renames nothing; nor does putting a node into a group rename its first instance. */
function idOf(deployment: string, node: Node, copies: Copies): string {
  const laterCopies = copies.filter(([, copy]) => copy > 0)
  const identity = JSON.stringify([deployment, node.name, sortBy(laterCopies, 0)])
  const number = createHash('sha256').update(identity).digest().readUIntBE(0, 6)
  return `${node.name}_${number.toString(36).padStart(6, '0').slice(-6)}`
}

const agree = (copies: Map<string, number>, other: Instance, counts = (_group: string): boolean => true): boolean =>
  [...copies].every(([group, copy]) => !counts(group) || (other.copies.get(group) ?? copy) === copy)

export const containerOf = ({ node, links }: Instance): Instance | undefined =>
  links.find(({ target }) => target.node === node.container)?.target

/** The instances of a node that an expression can mean. */
export function nearestOf(node: Node, { population, SELF, SOURCE, TARGET }: Scope): Instance[] {
  const all = population.get(node) ?? []
  const here = [SELF, SOURCE, TARGET].filter(instance => instance !== undefined)
  const choices = here.flatMap(instance => [
    instance.links.map(({ target }) => target).filter(target => target.node === node),
    all.filter(other => agree(instance.copies, other)),
  ])
  return [here.filter(instance => instance.node === node), ...choices].find(found => found.length === 1) ?? all
}

/** A node that is scaled to nothing still has properties. */
export const placeholderOf = (node: Node, { population }: Scope): Instance => ({
  id: node.name,
  index: 0,
  node,
  copies: new Map(),
  links: [],
  population,
})

/** Where an expression stands: in a node, in a relationship, or with neither in an input or output. */
export interface Scope {
  population: Population
  SELF?: Instance
  SOURCE?: Instance
  TARGET?: Instance
}
