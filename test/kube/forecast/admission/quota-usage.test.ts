import t from 'tap'
import { thousandths } from '../../../../src/kube/forecast/admission/quota-usage.js'

t.test('quantities, in thousandths', async t => {
  const cases = {
    '500m': 500,
    0.1: 100,
    2: 2000,
    '1k': 1e6,
    '1Ki': 1_024_000,
    '1.5Gi': 1.5 * 2 ** 30 * 1000,
    '1e3': 1e6,
    '1E': 1e21,
    '2000u': 2,
  }
  for (const [text, value] of Object.entries(cases)) t.equal(thousandths(text), value, text)
  t.strictSame([thousandths(3), thousandths(undefined)], [3000, 0])
})
