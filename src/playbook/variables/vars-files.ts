import path from 'node:path'
import { Doubts } from '../../machine/doubts.js'
import { expandHome } from '../../machine/files/expand-path.js'
import type { Templar } from '../../templating/templar.js'
import { toText } from '../../values/text.js'
import { Template, UndefinedError, type Dict } from '../../values/value.js'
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
    const names = await (isForecast ? plain.over(withDoubts(plain.variables, playRun, host, doubts)) : plain)
      .resolve(entry)
      .catch((error: unknown) => {
        // The variable may be a fact that is yet to be gathered.
        if (error instanceof UndefinedError) return null
        throw error
      })
    const file = listed(names)
      .map(name => disk.seekIn(folders, expandHome(toText(name)), stats => !stats.isDirectory()))
      .find(Boolean)
    const isBlank = file && disk.forecast?.find(file, true).isBlank
    if (doubts.hasUnknownInput) for (const each of host ? [host] : run.hosts.values()) each.lacksVariables = true
    if (file && !isBlank) {
      for (const variables of run.sources.readVariablesList(file, isForecast ? disk : undefined)) {
        files.push(variables)
        if (doubts.grade) for (const name of variables.keys()) doubtsByName.set(String(name), doubts)
      }
    } else if (!doubts.hasUnknownInput && names !== null && (host || !varsFilesVary(play))) {
      const message = `The vars file ${listed(names).map(toText).join(' or ')} is not in ${play.folder} or its vars folder.`
      run.emit({ event: 'warning', message })
    }
  }
}
