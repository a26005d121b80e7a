import t from 'tap'
import { matches } from '../../support/assertions.js'
import { trueup } from '../../support/command.js'
import { callModule } from '../../support/modules.js'

t.test('a time', async t => {
  matches(t, await callModule('pause', { seconds: '0.2' }, { check: true }), {
    changed: false,
    user_input: '',
    stdout: /^Paused for [1-9][\d.]+ seconds$/,
  })
  matches(t, await callModule('pause', { seconds: 1, minutes: 1 }), { failed: true, msg: /mutually exclusive/ })
})

t.test('a prompt', async t => {
  const { stdout } = await trueup(['module', 'pause'], { input: '{"prompt": "Go on?"}' } as {})
  matches(t, JSON.parse(String(stdout)), { user_input: '', warnings: [/stdin is not interactive/] }, 'with no terminal')
})
