// A plan as a pull request's comment. All that comes from the file is code, where no markup or mention works.
import { counted, oneLine, type Entry, type Outline } from './outline.js'

/** GitHub's limit, which is in characters. Counting bytes is safe however they are counted. */
const MOST_BYTES = 65_536
const KEPT_FOR_ENDING = 400
const LONGEST_SPAN = 300

export function planAsMarkdown({ summary: [headline, ...summary], clusters, tasks, diffs }: Outline): string {
  const head = `### ${headline}\n\n${summary.join('\n')}\n`
  let room = MOST_BYTES - KEPT_FOR_ENDING - head.length
  /** Those that fit into this share of the room that is left. A heading goes with the first of its items. */
  const fit = (share: number, sections: [heading: string, items: string[]][]): { text: string; leftOut: number } => {
    const floor = room * (1 - share)
    let [text, leftOut] = ['', 0]
    for (const [heading, items] of sections) {
      let above = `\n#### ${heading}\n\n`
      for (const item of items) {
        const size = Buffer.byteLength(above + item)
        if (room - size < floor) leftOut++
        else [text, above, room] = [text + above + item, '', room - size]
      }
    }
    return { text, leftOut }
  }
  const unlimited = fit(0.25, [['Tasks that cannot be limited', tasks.map(listItem)]])
  const changes = fit(
    0.75,
    clusters.map(({ server, entries }) => [`Cluster ${span(server)}`, entries.map(listItem)]),
  )
  const shown = fit(1, [['Diffs', diffs.map(block)]])
  const missing = Object.entries({ change: changes, task: unlimited, diff: shown })
    .filter(([, { leftOut }]) => leftOut)
    .map(([noun, { leftOut }]) => counted(leftOut, noun))
  const ending = missing.length
    ? `\n**Left out to fit a comment: ${missing.join(', ')}.** \`trueup show\` prints the whole plan.\n`
    : ''
  return head + changes.text + unlimited.text + shown.text + ending
}

const listItem = ({ verb, subject, notes }: Entry): string =>
  `- ${/^[a-z ]{1,20}$/.test(verb) ? `**${verb.trim()}**` : span(verb)} ${span(subject)}${notes.length ? ` (${notes.map(span).join(', ')})` : ''}\n`

/** More backticks than any run of them in the text. */
const fenceFor = (text: string, least: number): string =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least))

function span(text: string): string {
  const chars = Array.from(oneLine(text))
  const short = chars.length > LONGEST_SPAN ? `${chars.slice(0, LONGEST_SPAN).join('')}…` : chars.join('')
  const [fence, padding] = [fenceFor(short, 1), /^$|`/.test(short) ? ' ' : '']
  return fence + padding + short + padding + fence
}

function block(diff: string): string {
  const fence = fenceFor(diff, 3)
  return `${fence}diff\n${diff}${fence}\n`
}
