import { colourLines } from '../diff.js'
import type { Colour, Paint } from '../paint.js'
import { oneLine, type Entry, type Outline } from './outline.js'

const colourOf = (verb: string): Colour =>
  /^(create|install)$/.test(verb) ? 'green' : /^(delete|prune|uninstall|recreate)$/.test(verb) ? 'red' : 'yellow'

/** A plan for the terminal: the summary, the lists, and then the diffs. */
export function planAsText({ summary, clusters, tasks, diffs }: Outline, paint: Paint): string {
  const line = ({ verb, subject, notes }: Entry, width: number): string => {
    const rest = `${subject}${notes.length ? ` (${notes.join('; ')})` : ''}`
    return `  ${paint(colourOf(verb), oneLine(verb).padEnd(width))}  ${oneLine(rest)}\n`
  }
  const list = (heading: string, entries: Entry[]): string[] => {
    const width = entries.reduce((most, { verb }) => Math.max(most, verb.length), 0)
    return entries.length ? [`${oneLine(heading)}:\n${entries.map(entry => line(entry, width)).join('')}`] : []
  }
  return [
    `${summary.join('\n')}\n`,
    ...clusters.flatMap(({ server, entries }) => list(`Cluster ${server}`, entries)),
    ...list('Tasks that cannot be limited', tasks),
    ...diffs.map(diff => colourLines(diff.trimEnd().split('\n'), paint)),
  ].join('\n')
}
