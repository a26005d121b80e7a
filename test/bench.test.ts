import { execa } from 'execa'
import t from 'tap'
import { matches } from './support/assertions.js'
import { cleanEnv, root } from './support/command.js'

t.test('the benchmark refuses flags that would leave nothing to compare', async t => {
  // With no PATH, flags that get through cannot start a benchmark.
  const options = { cwd: root, env: { ...cleanEnv, PATH: '' }, extendEnv: false, reject: false }
  for (const [flag, stderr] of [
    ['--runs=0', /--runs takes a whole number/],
    ['--without=trueup', /--without takes only peers/],
  ])
    matches(t, await execa(process.execPath, ['scripts/bench/bench.js', flag], options), { exitCode: 1, stderr })
})
