import type { Leftover, Leftovers } from '../playbook/events.js'
import { printable } from './paint.js'
import type { TextOptions } from './text-options.js'

const STATUSES = {
  left: ['yellow', 'left over'],
  pruned: ['yellow', 'pruned'],
  would_prune: ['yellow', 'would prune'],
  kept: ['gray', 'kept'],
  held: ['yellow', 'kept'],
  failed: ['red', 'failed'],
} as const

/** What follows the recap of a run with `--app`. Nothing, if there is nothing to say. */
export function formatLeftovers(leftovers: Leftovers, heading: string, options: TextOptions): string[] {
  const { objects, withheld, adopted } = leftovers
  const namesClusters = new Set(objects.map(each => each.cluster)).size > 1
  const lineOf = ({ cluster, kind, namespace, name, status, reason }: Leftover): string => {
    const [colour, label] = STATUSES[status]
    const object = `${kind} ${namespace ? `${namespace}/` : ''}${name}${namesClusters ? ` in ${cluster}` : ''}`
    return options.paint(colour, printable(`${label}: ${object}${reason ? ` (${reason})` : ''}`))
  }
  const lines = [
    ...(adopted ? [`adopted=${adopted}`] : []),
    ...withheld.map(reason => printable(`Leftovers were not looked for, and nothing is pruned: ${reason}.`)),
    ...objects.map(lineOf),
    ...(objects.some(each => each.status === 'left') ? ['Run again with --prune to delete what is left over.'] : []),
  ]
  return lines.length ? [heading, ...lines, ''] : []
}
