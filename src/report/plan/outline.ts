// What is shown of a saved plan, in any format.
import countBy from 'lodash/countBy.js'
import sortBy from 'lodash/sortBy.js'
import type { Plan, PlannedObject, PlannedRelease, PlannedTask } from '../../plan/saved/format.js'
import { fromJson } from '../../values/json.js'
import { formatDiff } from '../diff.js'

/** One line of a list. Every part comes from the file, and so may hold anything. */
export interface Entry {
  verb: string
  subject: string
  notes: string[]
}

export interface Outline {
  /** Our own words and numbers, with nothing from the file. */
  summary: string[]
  clusters: { server: string; entries: Entry[] }[]
  tasks: Entry[]
  /** Unified diffs, with no control character but line breaks and tabs. */
  diffs: string[]
}

/** What loses something comes first, so a list that is cut short keeps it. */
const VERBS = ['delete', 'prune', 'uninstall', 'recreate', 'rollback', 'upgrade', 'update', 'install', 'create']
const MOST_NAMED = 5

/** Besides control characters, those that reorder a line or break it. */
const STEERING = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu

const escaped = (char: string): string => {
  const code = char.charCodeAt(0).toString(16)
  return code.length > 2 ? `\\u${code.padStart(4, '0')}` : `\\x${code.padStart(2, '0')}`
}

export const oneLine = (text: string): string => text.replace(STEERING, escaped)

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`

export function outlineOf(plan: Plan): Outline {
  const { clusters } = plan
  const [objects, releases] = [clusters.flatMap(each => each.objects), clusters.flatMap(each => each.releases)]
  return {
    summary: summaryOf(objects, releases, plan.tasks),
    clusters: clusters.map(cluster => ({
      server: cluster.server,
      entries: sortBy([...cluster.releases.map(releaseEntry), ...cluster.objects.map(objectEntry)], ({ verb }) =>
        VERBS.includes(verb) ? VERBS.indexOf(verb) : VERBS.length,
      ),
    })),
    tasks: plan.tasks.map(taskEntry),
    diffs: clusters.flatMap(cluster =>
      cluster.objects.flatMap(object => diffOf(object, clusters.length > 1 ? ` on ${cluster.server}` : '') || []),
    ),
  }
}

function summaryOf(objects: PlannedObject[], releases: PlannedRelease[], tasks: PlannedTask[]): string[] {
  const verbs = countBy([...objects.map(verbOf), ...releases.map(release => release.action)])
  const grades = countBy([...objects, ...releases], each => each.grade)
  const changes = [
    ...['create', 'update', 'recreate', 'delete', 'prune'].map(verb => verbs[verb] && `${verbs[verb]} to ${verb}`),
    verbs.transient && `${verbs.transient} to create and delete again`,
    ...['install', 'upgrade', 'rollback', 'uninstall'].map(
      verb => verbs[verb] && `${counted(verbs[verb], 'release')} to ${verb.replace('back', ' back')}`,
    ),
  ].filter(Boolean)
  const { verified = 0, estimated = 0, unknown = 0 } = grades
  return [
    `Plan: ${changes.join(', ') || 'no change to any cluster'}.`,
    ...(changes.length
      ? [`Forecast: ${verified} verified by the server, ${estimated} estimated, ${unknown} unknown.`]
      : []),
    tasks.length
      ? `${counted(tasks.length, 'task')} cannot be limited by the plan.`
      : 'No task is expected to act outside the plan.',
  ]
}

const verbOf = ({ action, isPruned }: PlannedObject): string => (isPruned ? 'prune' : action)

const placeOf = ({ namespace, name }: { namespace?: string; name: string }): string =>
  namespace ? `${namespace}/${name}` : name

const some = (names: string[]): string =>
  names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '')

const objectEntry = (object: PlannedObject): Entry => ({
  verb: verbOf(object),
  subject: `${object.kind} ${placeOf(object)}`,
  notes: [
    object.grade === 'verified' ? [] : object.grade,
    object.unknown.length ? `known only when applied: ${some(object.unknown)}` : [],
    object.diff ? [] : 'no_log hides its diff',
  ].flat(),
})

const releaseEntry = (release: PlannedRelease): Entry => ({
  verb: release.action,
  subject: `release ${placeOf(release)}`,
  notes: [release.chart ?? [], release.grade === 'verified' ? [] : release.grade].flat(),
})

const taskEntry = ({ name, action, hosts, outcome, unlimited }: PlannedTask): Entry => ({
  verb: unlimited,
  subject: name,
  notes: [`${action} on ${some(hosts)}`, outcome === 'changed' ? 'would change' : 'outcome unknown'],
})

/** It is headed by the object that the plan allows a write to, whatever the diff itself says. */
function diffOf(object: PlannedObject, cluster: string): string {
  const header = oneLine(`${object.kind} ${placeOf(object)}${cluster}`)
  const { before = {}, after = {} } = object.diff ?? {}
  const diff = fromJson({ before, after, before_header: header, after_header: header })
  return formatDiff(diff, (_, text) => text).replace(STEERING, char => ('\n\t'.includes(char) ? char : escaped(char)))
}
