import { launch } from '../../../src/families/builtin/commands.js'
import { defineModule } from '../../../src/module/define.js'
import { InputError } from '../../../src/values/input-error.js'
import { toExactJson } from '../../../src/values/json.js'
import { splitLines } from '../../../src/values/lines.js'
import type { Dict } from '../../../src/values/value.js'

const SPLIT_AT_COLONS = ['passwd', 'shadow', 'group', 'gshadow']
const NOT_FOUND = 2

/** By getent's exit status. */
const PROBLEMS: Record<number, string> = {
  1: 'Missing arguments, or database unknown.',
  [NOT_FOUND]: 'One or more supplied key could not be found in the database.',
  3: 'Enumeration not supported on this database.',
}

export default defineModule({
  name: 'getent',
  summary: "Look up users, groups, hosts and the like in this machine's databases",
  arguments: {
    database: { type: 'str', required: true, description: 'Such as passwd, group, hosts or services.' },
    key: { type: 'str', description: 'The entry to look up. Without it, all are listed.' },
    service: { type: 'str', description: 'The only source to ask, such as files.' },
    split: { type: 'str', description: 'What lies between fields. By default a colon for accounts, else white space.' },
    fail_key: {
      type: 'bool',
      default: true,
      description: 'Fail if there is no such key. Otherwise its value is null.',
    },
  },
  supportsCheckMode: true,
  returns: {
    ansible_facts: "getent_DATABASE maps each entry's first field to the others, or to a list of such lists.",
  },
  examples: `
- getent:
    database: passwd
    key: root`,

  async run({ database, key, service, split, fail_key }, ctx) {
    if (split === '') throw new InputError('split is empty. Give the text that lies between fields, or leave it out.')
    const options = service === undefined ? [] : ['-s', service]
    const words = ['getent', ...options, '--', database, ...(key === undefined ? [] : [key])]
    const { rc, stdout, stderr } = await launch(ctx, words, { readOnly: true })
    const fact = `getent_${database}`
    if (rc === NOT_FOUND && !fail_key)
      return { ansible_facts: { [fact]: { [key ?? 'null']: null } }, msg: PROBLEMS[rc] }
    if (rc !== 0) throw new InputError(PROBLEMS[rc] ?? `getent ended with status ${rc}. ${stderr.trim()}`)
    const separator = split ?? (SPLIT_AT_COLONS.includes(database) ? ':' : undefined)
    return { ansible_facts: { [fact]: toExactJson(readEntries(stdout, separator)) } }
  },
})

function readEntries(table: string, separator: string | undefined): Dict {
  const records = new Map<string, string[][]>()
  for (const line of splitLines(table)) {
    const [name = '', ...fields] = separator ? line.split(separator) : line.trim().split(/\s+/)
    records.set(name, [...(records.get(name) ?? []), fields])
  }
  return new Map(Array.from(records, ([name, all]) => [name, all.length === 1 ? all.flat() : all]))
}
