import { repr, toText } from '../../values/text.js'
import { EXIT, type Problems } from '../errors.js'
import type { Play, Step, Task } from '../model.js'
import { titleOf } from '../run/keywords.js'
import { hostsOf, patternsOf } from '../run/play-hosts.js'
import { openPlayRun } from '../run/play.js'
import type { Run, PlayRun } from '../run/state.js'
import { isSelected, tagsOf } from '../run/tags.js'
import { templarFor } from '../run/task/lookup-context.js'
import { PythonUses } from './python-uses.js'
import { checkPlay } from './syntax-check.js'

/** `--syntax-check` and the `--list-*` flags. They run no task. */
export async function inspect(run: Run, playbooks: [string, Play[]][], problems: Problems): Promise<number> {
  const lines: string[] = []
  for (const [file, plays] of playbooks) {
    lines.push('', `playbook: ${file}`)
    const python = new PythonUses()
    for (const [index, play] of plays.entries()) {
      await problems.collect(async () => {
        const playRun = await openPlayRun(run, play)
        if (run.options.inspect.includes('syntax')) await checkPlay(playRun, problems, python)
        else lines.push('', ...(await listPlay(playRun, index + 1)))
      }, play.location)
    }
    lines.push(...python.listing(run.options.verbosity > 0))
  }
  problems.raise()
  run.emit({ event: 'listing', lines })
  return EXIT.ok
}

/** Ansible's listings leave out `rescue` and `always`. */
const mainTasksIn = (steps: Step[]): Task[] =>
  steps.flatMap(step => (step.kind === 'task' ? step : mainTasksIn(step.body)))

async function listPlay(playRun: PlayRun, number: number): Promise<string[]> {
  const { run, play } = playRun
  const { inspect: wanted } = run.options
  const templar = templarFor(playRun, play)
  const patterns = await patternsOf(play, templar)
  const lines = [
    `  play #${number} (${patterns.join(',')}): ${playRun.name}\tTAGS: [${(await tagsOf(play, templar)).join(',')}]`,
  ]
  if (wanted.includes('hosts')) {
    const hosts = await hostsOf(run, play, templar)
    lines.push(
      `    pattern: ${repr(patterns)}`,
      `    hosts (${hosts.length}):`,
      ...hosts.map(host => `      ${host.name}`),
    )
  }
  if (wanted.includes('tasks')) lines.push('    tasks:')
  const allTags = new Set<string>()
  const showsAll = wanted.includes('tags') && run.options.tags.join() === 'all' && run.options.skipTags.length === 0
  for (const task of mainTasksIn(play.sections.flat())) {
    const tags = await tagsOf(task, templarFor(playRun, task))
    if (!isSelected(showsAll ? tags.filter(tag => tag !== 'never') : tags, run.options)) continue
    for (const tag of tags) allTags.add(tag)
    const name = toText(task.keywords.get('name') ?? '')
    if (wanted.includes('tasks'))
      lines.push(`      ${name ? titleOf(task, name) : task.spelling}\tTAGS: [${tags.join(', ')}]`)
  }
  if (wanted.includes('tags')) lines.push(`      TASK TAGS: [${[...allTags].sort().join(', ')}]`)
  return lines
}
