import path from 'node:path'
import type { CommandModule } from 'yargs'
import { registry } from '../../modules/index.js'
import { spellingsOf, type Flags, type Grammar } from './flags/flag.js'
import { COMMANDS } from './grammar.js'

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

export const completionCommand: CommandModule<object, { shell: Shell | undefined }> = {
  command: 'completion [shell]',
  describe: 'Print a completion script: eval "$(trueup completion)"',
  builder: yargs => yargs.positional('shell', { choices: ['bash', 'zsh'] as const, describe: 'By default, $SHELL' }),

  async handler({ shell = path.basename(process.env.SHELL ?? '').startsWith('zsh') ? 'zsh' : 'bash' }) {
    const { ACTIONS } = await import('../playbook/actions/index.js')
    const actions = ACTIONS.map(action => action.name)
    process.stdout.write(`${wordsFunction(actions)}\n${WRAPPERS[shell]}\n`)
  },
}

/** Holds every word, so that a Tab starts no program. It fails where a file name is expected. */
function wordsFunction(actions: string[]): string {
  const tables = tablesOf('', { flags: {}, commands: COMMANDS })
  const modules = registry.entries.map(entry => entry.name)
  const values = tables.flatMap(([command, flags]) => valueCases(command, flags))
  const cases: [string, string[]][] = [
    ...tables.map(([command, flags]): [string, string[]] => [`${command}*:-*`, flagsOf(flags)]),
    ['*:-*', ['--help', '--version']],
    [':*', Object.keys(COMMANDS)],
    ['/module:*.*|/doc:*.*', registry.names],
    ['/module:*', modules],
    ['/doc:*', [...modules, ...actions]],
    ['/vault:*', Object.keys(COMMANDS.vault.commands)],
    ['/sandbox:*', Object.keys(COMMANDS.sandbox.commands)],
    ['/completion:*', Object.keys(WRAPPERS)],
  ]
  return `_trueup_words() {
  local before= previous=
  while [ $# -gt 1 ]; do
    case $1 in -*) ;; *) before=$before/$1 ;; esac
    previous=$1
    shift
  done
  case $before:$previous in
    /run*:-m|/run*:--module-name) echo ${[...modules, ...actions].join(' ')}; return ;;
${values.join('\n')}
  esac
  case $before:$1 in
${cases.map(([pattern, words]) => `    ${pattern}) printf '%s ' ${words.join(' ')} ;;`).join('\n')}
    *) return 1 ;;
  esac
}`
}

/** The flags of each command that has any. The longer name comes first, as `encrypt*` fits `encrypt_string` too. */
const tablesOf = (command: string, { flags, commands = {} }: Grammar): [string, Flags][] =>
  Object.keys(flags).length
    ? [[command, flags]]
    : Object.entries(commands)
        .sort(([a], [b]) => b.length - a.length)
        .flatMap(([name, inner]) => tablesOf(`${command}/${name}`, inner))

const valueCases = (command: string, flags: Flags): string[] =>
  Object.entries(flags).flatMap(([name, flag]) => {
    const patterns = spellingsOf(name, flag).map(each => `${command}*:${each}`)
    const answer = flag.choices ? `echo ${flag.choices.join(' ')}; return` : 'return 1'
    return flag.requiresArg ? `    ${patterns.join('|')}) ${answer} ;;` : []
  })

/** A flag that is on by default is of use only as its opposite. */
const flagsOf = (flags: Flags): string[] => [
  ...Object.entries(flags).flatMap(([name, flag]) => (flag.hidden ? [] : spellingsOf(name, flag).slice(0, 1))),
  '--help',
]
