import { defineModule } from '../../../src/module/define.js'

export default defineModule({
  name: 'ping',
  summary: 'Answer pong',
  arguments: { data: { type: 'str', default: 'pong', description: "The answer. 'crash' makes the task fail." } },
  supportsCheckMode: true,
  returns: { ping: 'The value of data.' },
  examples: `
- ping:`,

  run: ({ data }) => (data === 'crash' ? { failed: true, msg: 'boom' } : { ping: data }),
})
