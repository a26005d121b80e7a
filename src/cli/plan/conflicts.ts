import type { PlayFlags } from '../flags/ansible-flags.js'
import { optionsError } from '../flags/flag.js'

const INSPECTIONS = ['--syntax-check', '--list-hosts', '--list-tasks', '--list-tags']

const NEEDS: [flag: string, needed: string, why: string][] = [
  ['--save-plan', '--check', 'a plan is made without changing anything'],
  ['--adopt', '--app', 'it adds to the record of an app'],
  ['--prune', '--app', "only an app's record tells what was left behind"],
]

const EXCLUDES: [flag: string, others: string[], why: string][] = [
  ['--confirm', ['--save-plan', '--plan'], 'it makes and applies a plan of its own'],
  ['--confirm', ['--check'], 'it checks first, and then applies'],
  ['--confirm', ['--output json'], 'it shows its plan to a person'],
  ['--plan', ['--save-plan'], 'a run either makes a plan or applies one'],
  ['--plan', ['--check'], "it applies a plan, which 'trueup show' only prints"],
  ...['--save-plan', '--plan', '--confirm'].flatMap((flag): typeof EXCLUDES => [
    [flag, ['--no-forecast'], 'a plan is a forecast'],
    [flag, ['--step'], 'the plan and its apply must run the same tasks'],
    [flag, INSPECTIONS, 'no task would run'],
  ]),
]

/** Refuses flags of plans and apps that make no sense as they are given. */
export function refuseConflicts(flags: PlayFlags): void {
  const isGiven = (flag: string): boolean => {
    if (flag === '--no-forecast') return !flags.forecast
    if (flag === '--output json') return flags.output === 'json'
    return (flags[flag.slice(2) as keyof PlayFlags] ?? false) !== false
  }
  for (const [flag, others, why] of EXCLUDES) {
    const other = isGiven(flag) && others.find(isGiven)
    if (other) throw optionsError(`${flag} cannot be used with ${other}: ${why}. Leave one out.`)
  }
  for (const [flag, needed, why] of NEEDS)
    if (isGiven(flag) && !isGiven(needed)) throw optionsError(`${flag} needs ${needed}: ${why}.`)
  if (flags.confirm && !process.stdin.isTTY)
    throw optionsError(
      '--confirm needs a terminal to ask on. Without one, use --check --save-plan FILE, then --plan FILE.',
    )
}
