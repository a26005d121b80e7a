import fs from 'node:fs'
import path from 'node:path'
import { TARGETS, worstOf, type Doubt } from '../../../machine/doubts.js'
import type { Files } from '../../../machine/files/files.js'
import { mayWriteToCluster } from '../../../machine/processes/skipped-programs.js'
import { mayFailOnlyInCheck, type ForeignUse } from '../../../module/foreign-code.js'
import { memberOf, scalarsIn } from '../../../values/members.js'
import type { Dict } from '../../../values/value.js'
import type { Run } from '../../run/state.js'

/** A task whose module or action is not ours. */
export interface ForeignTask {
  name: string
  args: Dict
  files: Files
  use: ForeignUse
  /** An action has left its work to a module, which entered it into the forecast. */
  hasUsedModule?: boolean
  /** It acts on another host, and `args` are only those that name files here. */
  isFar?: boolean
  /** The command line that it runs, if any. */
  line?: string
}

const FOR_CLUSTERS = /k8s|kube|helm|openshift|okd/

/** Runs it, and enters into the forecast what it may have done. There is a grade if its result depends on a cluster. */
export async function graded<Result>(
  task: ForeignTask,
  run: Run,
  work: () => Promise<Result>,
): Promise<{ result: Result; grade?: Doubt }> {
  const { files, use } = task
  const paths = files.forecast && !files.forecast.isEmpty ? pathsIn(task.args) : []
  // Foreign code reads the disk, which lacks what earlier checked tasks would have written.
  const readsStaleFile = paths.some(file => files.differsFromDisk(file))
  const noteFailure = (): void => {
    const lacksFolder = (file: string): boolean =>
      !fs.existsSync(files.resolve(path.dirname(file))) && files.differsFromDisk(path.dirname(file))
    if (readsStaleFile || paths.some(lacksFolder) || mayFailOnlyInCheck(use)) files.doubts.noteUnknowable()
  }
  let result: Result
  try {
    result = await work()
  } catch (error) {
    noteFailure()
    throw error
  } finally {
    run.hasWouldBeChanges ||= Boolean(use.hasWritten)
  }
  if (memberOf(result, 'failed')) {
    noteFailure()
    return { result }
  }
  files.doubts.note('estimated')
  if (readsStaleFile && (task.isFar || !task.hasUsedModule)) files.doubts.noteUnknowable()
  if (!task.hasUsedModule) {
    if (memberOf(result, 'skipped')) files.doubts.wasSkipped = true
    if (memberOf(result, 'changed') || memberOf(result, 'skipped')) doubtEffects(task)
  }
  const given = memberOf(result, 'forecast')
  // An action may hand on the result of one of our modules.
  const isOurs = task.hasUsedModule && (given === 'verified' || given === 'estimated' || given === 'unknown')
  if (!use.hasAsked && !isOurs) return { result }
  return { result, grade: worstOf(['estimated', use.isUnknown || given === 'unknown' ? 'unknown' : undefined]) }
}

/** Its own check mode leaves nothing in the forecast, so it counts as a command that was skipped. */
function doubtEffects({ name, args, files, use, isFar, line }: ForeignTask): void {
  const { forecast, doubts } = files
  if (!forecast || doubts.changesNothing) return
  const targets = TARGETS.map(key => args.get(key)).filter(each => typeof each === 'string' && each !== '')
  for (const target of targets) files.doubt(target as string, { inFolder: 'estimated' })
  if (targets.length === 0 && !use.hasWritten && !isFar) forecast.doubt('/', 'estimated')
  const mayWrite = use.hasAsked || FOR_CLUSTERS.test(name) || mayWriteToCluster(line ?? '')
  if (!use.hasWritten && mayWrite) forecast.isClusterInDoubt = true
}

const pathsIn = (args: Dict): string[] =>
  [...scalarsIn(args)].flatMap(([key, text]) =>
    /^.+$/.test(text) && text !== '/' && (text.includes('/') || /src|dest|path|file/.test(key)) ? [text] : [],
  )
