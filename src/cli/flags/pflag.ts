// ansible-operator reads its command line with Go's pflag: nothing is abbreviated, a switch may be given a value,
// and any other flag takes the next word, whatever that starts with.
import { suggest } from '../../values/suggest.js'
import { UsageError, type FlagTable, type Words } from './flag.js'

const [TRUE, FALSE] = [/^(1|t|T|true|True|TRUE)$/, /^(0|f|F|false|False|FALSE)$/]

export function readGoWords(words: string[], table: FlagTable): Words {
  const line: Words = { flags: [], operands: [] }
  const rest = [...words]
  for (let word; (word = rest.shift()) !== undefined;) {
    if (word === '--') line.operands.push(...rest.splice(0))
    else if (word.startsWith('-') && word !== '-') line.flags.push(take(word, rest, table))
    else line.operands.push(word)
  }
  return line
}

function take(word: string, rest: string[], table: FlagTable): Words['flags'][0] {
  const [spelling = '', attached] = word.split(/=(.*)/s)
  const { name, flag } = table.get(spelling) ?? {}
  if (!name || !flag) throw new UsageError(`Unknown argument: ${spelling}.${suggest(spelling, table.keys())}`)
  if (!flag.requiresArg) {
    if (attached === undefined || TRUE.test(attached)) return [name]
    if (FALSE.test(attached)) return [`no-${name}`]
    throw new UsageError(`${spelling} takes true or false.`)
  }
  const value = attached ?? rest.shift()
  if (value === undefined) throw new UsageError(`${spelling} needs a value.`)
  if (flag.isInteger && !/^[-+]?\d+$/.test(value)) throw new UsageError(`${spelling} takes a whole number.`)
  return [name, value]
}
