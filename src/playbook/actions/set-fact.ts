import { InputError } from '../../values/input-error.js'
import { parseBoolean, toText } from '../../values/text.js'
import { Template, dictOf, looksLikeTemplate, type Dict } from '../../values/value.js'
import { checkVariableName } from '../variables/names.js'
import { defineAction } from './define.js'

/** ansible-core 2.17 stored these as booleans. */
const BOOLEAN_WORD = /^(true|false|yes|no)$/i

export const setFact = defineAction({
  name: 'set_fact',
  summary: 'Set variables for the rest of the run',
  notes: ["Any other argument is a variable's name and value."],
  arguments: { cacheable: { type: 'bool', default: false, description: 'Also list the variables in ansible_facts.' } },
  takesOthers: true,
  examples: '- set_fact: {replicas: "{{ zones | length }}"}',

  async run({ cacheable }, call, others) {
    const { templar, task } = call
    if (others.size === 0) throw new InputError('set_fact needs at least one name and value.')
    const facts: Dict = new Map()
    for (const [key, value] of others) {
      const text = String(key)
      const isWritten =
        looksLikeTemplate(text) && task.argumentSources.some(source => source instanceof Map && source.has(key))
      facts.set(
        checkVariableName(isWritten ? toText(await templar.resolve(new Template(text, task.location))) : text),
        templar.host.printsValues && typeof value === 'string' && BOOLEAN_WORD.test(value)
          ? (parseBoolean(value) ?? value)
          : value,
      )
    }
    call.cachesFacts = cacheable
    return dictOf({ ansible_facts: facts })
  },
})
