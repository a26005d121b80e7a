import t from 'tap'
import { trueup } from '../../support/command.js'
import { callModule } from '../../support/modules.js'

t.test('a time', async t => {
  t.match(await callModule('pause', { seconds: '0.2' }, { check: true }), {
    changed: false,
    user_input: '',
    stdout: /^Paused for [1-9][\d.]+ seconds$/,
  })
  t.match(await callModule('pause', { seconds: 1, minutes: 1 }), { failed: true, msg: /mutually exclusive/ })
})

t.test('a prompt', async t => {
  const { stdout } = await trueup(['module', 'pause'], { input: '{"prompt": "Go on?"}' } as {})
  t.match(JSON.parse(String(stdout)), { user_input: '', warnings: [/stdin is not interactive/] }, 'with no terminal')
})
