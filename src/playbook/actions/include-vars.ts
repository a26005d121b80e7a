import path from 'node:path'
import { expandHome } from '../../machine/files/expand-path.js'
import type { Files } from '../../machine/files/files.js'
import type { Arguments } from '../../module/schema.js'
import { order } from '../../templating/python/compare.js'
import { InputError } from '../../values/input-error.js'
import { mergeHashes } from '../../values/merge.js'
import { compilePattern } from '../../values/python/regex.js'
import { dictOf, isDict, type Dict } from '../../values/value.js'
import { foldersFor } from '../lookups/define.js'
import { checkVariableName } from '../variables/names.js'
import { defineAction } from './define.js'

const ARGUMENTS = {
  file: { type: 'str', aliases: ['_raw_params'], description: 'A file, looked for in the vars folders.' },
  dir: { type: 'str', description: 'A folder, whose files are read in order of name.' },
  name: { type: 'str', description: 'Put what is read into this one variable.' },
  depth: { type: 'int', default: 0, description: 'How many levels of dir to read; 0 is all.' },
  files_matching: { type: 'str', description: 'Read only the files whose names match this regular expression.' },
  ignore_files: { type: 'list', elements: 'str', default: [], description: 'Skip names that end in these patterns.' },
  extensions: {
    type: 'list',
    elements: 'str',
    default: ['json', 'yaml', 'yml'],
    description: 'The extensions in dir.',
  },
  ignore_unknown_extensions: { type: 'bool', default: false, description: 'Skip other files, and do not fail.' },
  hash_behaviour: { type: 'str', choices: ['replace', 'merge'], description: 'What to do with a mapping that exists.' },
} as const

export const includeVars = defineAction({
  name: 'include_vars',
  summary: 'Read variables from a file or a folder',
  arguments: ARGUMENTS,
  exclusive: [['file', 'dir']],
  requiredOneOf: [['file', 'dir']],
  freeForm: Object.keys(ARGUMENTS),
  examples: '- include_vars: "{{ cluster }}.yml"',

  run(args, call) {
    const { sources } = call.run
    const { role, location } = call.task
    // Outside a role, Ansible looks for a folder beside the task's own file.
    const beside = args.dir && !role && location ? [path.dirname(path.resolve(location.file))] : []
    const folders = [...beside, ...foldersFor(call.context.searchPath(), 'vars')]
    const wanted = (args.dir ?? args.file ?? '').trim()
    const disk = call.context.files
    const found = disk.seekIn(folders, expandHome(wanted), stats => stats.isDirectory() === Boolean(args.dir))
    if (!found) {
      const message = `Could not find or access '${wanted}'. It is not in ${[...new Set(folders)].join(', ')}.`
      return dictOf({ failed: true, msg: message, message, ansible_facts: new Map(), ansible_included_var_files: [] })
    }
    const files = args.dir ? filesIn(disk, found, args, 1).sort(byFolder) : [found]

    const merges = args.hash_behaviour === 'merge'
    const read = new Map(files.flatMap(file => [...sources.readVariables(disk.stored(file))]))
    const variables: Dict = args.name ? new Map([[checkVariableName(args.name), read]]) : read
    for (const [name, value] of merges ? variables : []) {
      const old = call.templar.variables.get(String(name))
      if (isDict(old) && isDict(value)) variables.set(name, mergeHashes(old, value))
    }
    call.isCensored ||= files.some(file => sources.isVaultFile(disk.stored(file)))
    return dictOf({ ansible_facts: variables, ansible_included_var_files: files })
  },
})

/** By the folder's whole path, so that `a-b/` comes between `a/` and `a/c/`. */
const byFolder = (a: string, b: string): number => order(path.dirname(a), path.dirname(b))

function filesIn(disk: Files, folder: string, args: Arguments<typeof ARGUMENTS>, level: number): string[] {
  const entries = disk.list(folder).map(name => path.join(folder, name))
  const isWanted = (file: string): boolean => {
    const name = path.basename(file)
    if (args.files_matching && !compilePattern(args.files_matching).test(name)) return false
    if (args.ignore_files.some(pattern => compilePattern(`${pattern}$`).test(name))) return false
    const isKnown = args.extensions.includes(path.extname(name).slice(1))
    if (isKnown || args.ignore_unknown_extensions) return isKnown
    throw new InputError(
      `${file} does not end in ${args.extensions.join(', ')}. Set ignore_unknown_extensions to skip it.`,
    )
  }
  const folders = entries.filter(entry => disk.isFolder(entry))
  const below = level === args.depth ? [] : folders.flatMap(each => filesIn(disk, each, args, level + 1))
  return [...entries.filter(each => !folders.includes(each) && isWanted(each)), ...below]
}
