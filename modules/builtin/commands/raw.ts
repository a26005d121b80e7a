import { launch, shellOf } from '../../../src/families/builtin/commands.js'
import { noteSkippedProgram } from '../../../src/machine/processes/skipped-programs.js'
import { defineModule } from '../../../src/module/define.js'
import { resultOf } from '../../../src/module/program-result.js'

export default defineModule({
  name: 'raw',
  summary: 'Run a command line in a shell, and keep its output as it is',
  arguments: {
    _raw_params: { type: 'str', required: true, description: "The command line, written after the module's name." },
    executable: { type: 'str', description: 'The shell, in place of /bin/sh.' },
    warn: { type: 'raw', description: 'Without effect.' },
  },
  supportsCheckMode: false,
  joinsForecast: true,
  examples: `
- raw: uname -a`,

  async run(args, ctx) {
    if (!ctx.checkMode)
      return resultOf(
        await launch(ctx, [await shellOf(ctx, args.executable), '-c', args._raw_params], { job: { form: 'output' } }),
      )
    noteSkippedProgram(ctx.files, { line: args._raw_params })
    return { skipped: true, msg: 'raw does not support check mode.' }
  },
})
