import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'

export default defineModule({
  name: 'requeue_after',
  summary: 'Have the operator run this resource again after a time',
  notes: ['The play goes on. Outside `trueup operator`, this does nothing.'],
  arguments: { time: { type: 'str', required: true, description: 'Such as 30s, 5m or 1h30m.' } },
  supportsCheckMode: true,
  returns: { period: 'The time.' },
  examples: `
- operator_sdk.util.requeue_after:
    time: 30m`,

  run({ time }) {
    if (!/^(0|(\d+(ms|[hms]))+)$/.test(time))
      throw new InputError(`'${time}' is an invalid time. Write one such as 30s, 5m or 1h30m.`)
    return { period: time }
  },
})
