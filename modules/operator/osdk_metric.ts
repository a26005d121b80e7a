import { defineModule } from '../../src/module/define.js'
import type { MetricUpdate } from '../../src/module/metric.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'

const OWN_ADDRESS = /^http:\/\/(localhost|127\.0\.0\.1):5050\/metrics$/
const TYPES = ['counter', 'gauge', 'histogram', 'summary'] as const

const RISING = {
  increment: { type: 'bool', description: 'Add 1.' },
  add: { type: 'float', description: 'Add this.' },
} as const
const OBSERVED = { observe: { type: 'float', description: 'The value to count.' } } as const

const ARGUMENTS = {
  name: { type: 'str', required: true, description: "The metric's name." },
  description: { type: 'str', required: true, description: 'Its help text.' },
  counter: { type: 'dict', description: 'A number that only rises.', options: RISING },
  gauge: {
    type: 'dict',
    description: 'A number that rises and falls.',
    options: {
      ...RISING,
      decrement: { type: 'bool', description: 'Subtract 1.' },
      subtract: { type: 'float', description: 'Subtract this.' },
      set: { type: 'float', description: 'Set it to this.' },
      set_to_current_time: { type: 'bool', description: 'Set it to the seconds since 1970.' },
    },
  },
  histogram: { type: 'dict', description: 'Counts values in buckets.', options: OBSERVED },
  summary: { type: 'dict', description: 'Counts and sums values.', options: OBSERVED },
  address: {
    type: 'str',
    default: 'http://localhost:5050/metrics',
    description: 'The default stands for the operator. Any other gets the metric as JSON, in a POST.',
  },
} as const satisfies ArgumentSchema

export default defineModule({
  name: 'osdk_metric',
  summary: "Keep a metric among the operator's own",
  notes: ['Outside `trueup operator`, or where its metrics are off, this does nothing.'],
  arguments: ARGUMENTS,
  exclusive: [TYPES],
  requiredOneOf: [TYPES],
  supportsCheckMode: false,
  examples: `
- operator_sdk.util.osdk_metric:
    name: backups_total
    description: Backups taken
    counter: {increment: true}`,

  async run(args, ctx) {
    const { address, ...body } = args
    const { name, description: help } = args
    if (!/^[a-z_:][\w:]*$/i.test(name))
      throw new InputError(`'${name}' cannot name a metric. Use letters, digits and underscores.`)
    if ((args.counter?.add ?? 0) < 0) throw new InputError('A counter cannot decrease. Use a gauge.')
    if (!OWN_ADDRESS.test(address)) {
      const sent = await ctx.invoke('uri', { url: address, method: 'POST', body_format: 'json', body })
      return sent.failed ? sent : { changed: true }
    }
    ctx.recordMetric?.({ name, help, type: TYPES.find(type => args[type]) ?? 'counter', step: stepOf(args) })
    return { changed: ctx.recordMetric !== undefined }
  },
})

/** Of several steps, the first here is taken, as in ansible-operator. */
function stepOf({ counter, gauge, histogram, summary }: Arguments<typeof ARGUMENTS>): MetricUpdate['step'] {
  const observed = histogram ?? summary
  if (observed) return { verb: 'observe', value: observed.observe ?? 0 }
  const { increment, add } = counter ?? gauge ?? {}
  const added = increment ? 1 : gauge?.decrement ? -1 : add || -(gauge?.subtract ?? 0)
  if (added) return { verb: 'add', value: added }
  const value = gauge?.set_to_current_time && !gauge.set ? Date.now() / 1000 : gauge?.set
  return value === undefined ? undefined : { verb: 'set', value }
}
