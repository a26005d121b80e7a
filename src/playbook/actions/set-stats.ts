import { fromJson } from '../../values/json.js'
import { dictOf } from '../../values/value.js'
import { checkVariableName } from '../variables/names.js'
import { defineAction } from './define.js'

export const setStats = defineAction({
  name: 'set_stats',
  summary: 'Report figures to whatever reads the output',
  notes: ["They are in the task's result, which --output json and -v show. They are not added up."],
  arguments: {
    data: { type: 'dict', required: true, description: 'Names and values.' },
    per_host: { type: 'bool', default: false, description: 'They belong to the host, not to the run.' },
    aggregate: { type: 'bool', default: true, description: 'They are meant to be added to earlier ones.' },
  },
  examples: '- set_stats: {data: {deployed: 1}}',

  run({ data, per_host, aggregate }) {
    for (const name of Object.keys(data)) checkVariableName(name)
    return dictOf({ ansible_stats: dictOf({ data: fromJson(data), per_host, aggregate }) })
  },
})
