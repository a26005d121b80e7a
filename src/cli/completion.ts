import path from 'node:path'
import type { CommandModule, Options } from 'yargs'
import { registry } from '../../modules/index.js'
import { COLLECTION_FLAGS } from './collection.js'
import { MODULE_FLAGS } from './module.js'
import { PLAY_FLAGS } from './play-flags.js'
import { DOWN_FLAGS, UP_FLAGS } from './sandbox.js'

const WRAPPERS = {
  bash: `_trueup() {
  local words current=\${COMP_WORDS[COMP_CWORD]}
  if words=$(_trueup_words "\${COMP_WORDS[@]:1:COMP_CWORD}"); then
    COMPREPLY=($(compgen -W "$words" -- "$current"))
  else
    COMPREPLY=()
    compopt -o default 2>/dev/null
  fi
}
complete -F _trueup trueup`,
  zsh: `_trueup() {
  local found
  if found=$(_trueup_words "\${(@)words[2,CURRENT]}"); then compadd -- \${=found}; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
compdef _trueup trueup`,
}

type Shell = keyof typeof WRAPPERS

export const completionCommand = (commands: string[]): CommandModule<object, { shell: Shell | undefined }> => ({
  command: 'completion [shell]',
  describe: 'Print a completion script: eval "$(trueup completion)"',
  builder: yargs => yargs.positional('shell', { choices: ['bash', 'zsh'] as const, describe: 'By default, $SHELL' }),

  async handler({ shell = path.basename(process.env.SHELL ?? '').startsWith('zsh') ? 'zsh' : 'bash' }) {
    const { ACTIONS } = await import('../playbook/actions/index.js')
    const actions = ACTIONS.map(action => action.name)
    process.stdout.write(`${wordsFunction(commands, actions)}\n${WRAPPERS[shell]}\n`)
  },
})

/** Holds every word, so that a Tab starts no program. It fails where a file name is expected. */
function wordsFunction(commands: string[], actions: string[]): string {
  const tables = [PLAY_FLAGS, MODULE_FLAGS, UP_FLAGS, COLLECTION_FLAGS]
  const valued = tables.flatMap(table => Object.entries<Options>(table)).filter(([, flag]) => flag.requiresArg)
  const values = valued.map(([name, flag]) => {
    return `    ${spellings(name, flag).join('|')}) ${flag.choices ? `echo ${flag.choices.join(' ')}; return` : 'return 1'} ;;`
  })
  const modules = registry.entries.map(entry => entry.name)
  const cases: [string, string[]][] = [
    ['/play*:-*', flagsOf(PLAY_FLAGS)],
    ['/module*:-*', flagsOf(MODULE_FLAGS)],
    ['/collection*', flagsOf(COLLECTION_FLAGS)],
    ['/sandbox/up*', flagsOf(UP_FLAGS)],
    ['/sandbox/down*', flagsOf(DOWN_FLAGS)],
    ['*:-*', ['--help', '--version']],
    [':*', commands],
    ['/module:*.*|/doc:*.*', registry.names],
    ['/module:*', modules],
    ['/doc:*', [...modules, ...actions]],
    ['/sandbox:*', ['up', 'down']],
    ['/completion:*', Object.keys(WRAPPERS)],
  ]
  return `_trueup_words() {
  local before= previous=
  while [ $# -gt 1 ]; do
    case $1 in -*) ;; *) before=$before/$1 ;; esac
    previous=$1
    shift
  done
  case $previous in
${values.join('\n')}
  esac
  case $before:$1 in
${cases.map(([pattern, words]) => `    ${pattern}) printf '%s ' ${words.join(' ')} ;;`).join('\n')}
    *) return 1 ;;
  esac
}`
}

const spellings = (name: string, { alias = [] }: Options): string[] =>
  [name, alias].flat().map(each => (each.length === 1 ? `-${each}` : `--${each}`))

/** A flag that is on by default is of use only as its opposite. */
const flagsOf = (table: Record<string, Options>): string[] => [
  ...Object.entries(table).flatMap(([name, flag]) =>
    flag.hidden ? [] : [flag.default === true ? `--no-${name}` : `--${name}`],
  ),
  '--help',
]
