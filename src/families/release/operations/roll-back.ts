import { InputError } from '../../../values/input-error.js'
import { lastWorking, type History } from '../history.js'
import type { Revision } from '../revision.js'
import type { Operation } from './operation.js'
import { planRevision } from './plan-revision.js'

export function rollBack(name: string, history: History, version?: number): Operation {
  if (history.length === 0) throw new InputError(`There is no release ${name} in this namespace to roll back.`)
  const target = version ? history.find(revision => revision.version === version) : previousOf(history)
  if (!target) {
    const kept = history.map(each => `${each.version} (${each.status})`).join(', ')
    const wanted = version ? `revision ${version}` : 'earlier revision that worked'
    throw new InputError(`The release ${name} has no ${wanted}. Set 'revision' to one of: ${kept}.`)
  }
  return planRevision(history, { phase: 'rollback', draft: target.draft, description: `Rollback to ${target.version}` })
}

/** After a rollback it is that rollback itself, or else each run of the task would undo the one before. */
function previousOf(history: History): Revision | undefined {
  const latest = history.at(-1)
  if (latest?.status !== 'deployed') return lastWorking(history)
  if (latest.info('description')?.startsWith('Rollback to ')) return latest
  return history.findLast(revision => revision.status === 'superseded')
}
