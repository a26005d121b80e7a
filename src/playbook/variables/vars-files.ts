import path from 'node:path'
import { Doubts } from '../../machine/doubts.js'
import { expandHome } from '../../machine/files/expand-path.js'
import type { Templar } from '../../templating/templar.js'
import { asSentence } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import { Template, UndefinedError, type Dict, type Value } from '../../values/value.js'
import { runError } from '../errors.js'
import { listed, type Play } from '../model.js'
import type { HostState, PlayRun } from '../run/state.js'
import { withDoubts } from './track-doubts.js'

/** A name that holds a variable may lead to another file for each host, and after each task. */
export const varsFilesVary = (play: Play): boolean =>
  listed(play.keywords.get('vars_files')).some(entry => listed(entry).some(name => name instanceof Template))

/** Reads the play's `vars_files`. Each name may use the files before it; a list of names means the first that exists. */
export async function readVarsFiles(
  playRun: PlayRun,
  host: HostState | undefined,
  templar: () => Templar,
): Promise<void> {
  const { play, run } = playRun
  const files: Dict[] = []
  const isForecast = playRun.isChecked && run.options.forecast
  const doubtsByName = new Map<string, Doubts>()
  const folders = [path.join(play.folder, 'vars'), play.folder]
  playRun.varsFiles.set(host, files)
  playRun.varsFileDoubts.set(host, doubtsByName)
  for (const entry of listed(play.keywords.get('vars_files'))) {
    const doubts = new Doubts()
    const disk = run.modules.filesFor({ cwd: play.folder }, isForecast ? 'forecast' : 'off', doubts)
    const plain = templar()
    const renderer = isForecast ? plain.over(withDoubts(plain.variables, playRun, host, doubts)) : plain
    const seek = (name: string): string | undefined =>
      disk.seekIn(folders, expandHome(name), stats => !stats.isDirectory())
    const { file, names, undefinedName } = await firstFound(entry, renderer, seek)
    if (undefinedName && host && !doubts.hasUnknownInput) reportUndefined(undefinedName, playRun, host)
    const isBlank = file && disk.forecast?.find(file, true).isBlank
    if (doubts.hasUnknownInput) for (const each of host ? [host] : run.hosts.values()) each.lacksVariables = true
    if (file && !isBlank) {
      for (const variables of run.sources.readVariablesList(file, isForecast ? disk : undefined)) {
        files.push(variables)
        if (doubts.grade) for (const name of variables.keys()) doubtsByName.set(String(name), doubts)
      }
    } else if (!doubts.hasUnknownInput && !undefinedName && (host || !varsFilesVary(play))) {
      const message = `The vars file ${names.join(' or ')} is not in ${play.folder} or its vars folder.`
      run.emit({ event: 'warning', message })
    }
  }
}

/** A name is rendered only if none before it exists. */
async function firstFound(
  entry: Value,
  templar: Templar,
  seek: (name: string) => string | undefined,
): Promise<{ file?: string; names: string[]; undefinedName?: UndefinedError }> {
  const names: string[] = []
  try {
    for (const written of listed(entry)) {
      for (const name of listed(await templar.resolve(written)).map(toText)) {
        names.push(name)
        const file = seek(name)
        if (file) return { file, names }
      }
    }
    return { names }
  } catch (error) {
    if (error instanceof UndefinedError) return { names, undefinedName: error }
    throw error
  }
}

/** The variable may be a fact that is yet to be gathered. After that, Ansible stops rather than go on without the file. */
function reportUndefined(error: UndefinedError, { run }: PlayRun, host: HostState): void {
  const problem = `A name in vars_files cannot be rendered: ${asSentence(error.message)}`
  if (host.facts.has('module_setup')) throw runError(`${problem} Define it, or give it a default.`, error.location)
  run.emit({ event: 'warning', message: `${problem} The file is skipped until it is defined.` })
}
