import path from 'node:path'
import type { Files } from '../files/files.js'

/** Programs that alter no file, unless their output is sent to one or an option says so. */
const HARMLESS = new Set(
  `: [ test true false exit set echo printf sleep date id whoami hostname uname pwd which cat head tail ls stat wc grep
  cut tr diff cmp jq base64 md5sum sha1sum sha256sum kubectl oc helm`.split(/\s+/),
)
const WRITES_FILES =
  /^\S*(helm\s.*\b(pull|fetch|package|create|dep\w*|output-dir)|(kubectl|oc)\s(.*\s)?(cp|config|login|extract|kustomize))\b/
const WRITES_TO_CLUSTER =
  /\b((kubectl|oc)\s(.*\s)?(create|apply|replace|patch|delete|scale|run|expose|label|annotate|set|taint|drain|(un)?cordon|restart|undo|policy|new-\w+)|helm\S*\s(.*\s)?(install|upgrade|rollback|uninstall|delete))(\s|$)/
const SETTINGS = /^\s*(\w+=\S*\s+)+|--kubeconfig[= ]\S+/g
const REDIRECTION = /\d?>>?\s*(&\d|[^\s;&|]+)/g

export const mayWriteToCluster = (command: string): boolean =>
  WRITES_TO_CLUSTER.test(command) && !command.includes('--dry-run')

export interface SkippedProgram {
  line: string
  chdir?: string
  creates?: string
  removes?: string
}

/**
 * Enters into the forecast what a command that check mode skipped may have done. The files that it names are unknown.
 * Unless it is known to be harmless, or declares what it creates, any other file may have changed too.
 */
export function noteSkippedProgram(files: Files, { line, chdir, creates, removes }: SkippedProgram): void {
  const { forecast, doubts } = files
  if (!forecast) return
  doubts.wasSkipped = true
  let folder = files.resolve(chdir ?? '')
  let mayWriteAnywhere = false
  const named = Array.from(line.matchAll(REDIRECTION), ([, target = '']) => wordsOf(target)).flat()
  const doubt = (word: string): void => {
    const file = path.resolve(folder, fixedPart(word))
    if (!file.startsWith('/dev/')) files.doubt(file, { inFolder: 'estimated' })
  }
  for (const command of line.replace(REDIRECTION, ' ').split(/[;&|\n`()]+/)) {
    const [program, ...words] = wordsOf(command.replace(SETTINGS, ' '))
    if (mayWriteToCluster(command)) forecast.isClusterInDoubt = true
    if (program === 'cd') folder = path.resolve(folder, words[0] ?? '')
    else if (program && (!HARMLESS.has(path.basename(program)) || WRITES_FILES.test(command.trim()))) {
      mayWriteAnywhere = true
      words.filter(word => !word.startsWith('-')).forEach(doubt)
    }
  }
  named.filter(word => !word.startsWith('&')).forEach(doubt)

  const declared = [creates, removes].flatMap(name => (name ? path.resolve(files.resolve(chdir ?? ''), name) : []))
  if (mayWriteAnywhere && declared.length === 0 && !doubts.changesNothing) forecast.doubt('/', 'estimated')
  for (const name of declared)
    files.doubt(fixedPart(name), { inFolder: name === fixedPart(name) ? 'unknown' : 'estimated' })
  if (creates && declared[0] && fixedPart(creates) === creates) files.expect(declared[0])
}

/** A command that does run reads the disk, which lacks what earlier checked tasks would have written. */
export function noteProgramInputs(files: Files, line: string): void {
  if (!files.forecast || files.forecast.isEmpty) return
  for (const word of wordsOf(line.replace(/[;&|<>`()]/g, ' ')))
    // A lone dot or a bracket is more often part of a jq filter than a path.
    if (!/^(\.$|\.?\[)/.test(word) && files.differsFromDisk(fixedPart(word))) files.doubts.noteUnknowable()
}

const wordsOf = (command: string): string[] => command.split(/[\s'"=]+/).filter(Boolean)

/** A pattern stands for the folder that it looks in. */
const fixedPart = (word: string): string => word.replace(/[^/]*[*?[].*$/s, '') || '.'
