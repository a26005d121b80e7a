import t from 'tap'
import { parseDuration } from '../../src/operator/duration.js'

t.test('durations are read as Go reads them', async t => {
  const known = {
    0: 0,
    '0s': 0,
    '+5s': 5000,
    '-5s': 0,
    '1h30m': 5_400_000,
    '1.5m': 90_000,
    '.5s': 500,
    '1m1ms': 60_001,
  }
  for (const [text, ms] of Object.entries({ ...known, '2000us': 2, '2000µs': 2, '3000000ns': 3 }))
    t.equal(parseDuration(text, 'It'), ms, text)
  for (const text of ['', '5', 's', '1d', '1 s', '5S', '1h-5m', '-', '1.2.3s'])
    t.throws(() => parseDuration(text, 'It'), { message: `It is '${text}', which is no duration.` })
})
