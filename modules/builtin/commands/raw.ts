import { launch, shellOf } from '../../../src/families/builtin/commands.js'
import { noteSkippedProgram } from '../../../src/machine/processes/skipped-programs.js'
import { defineModule } from '../../../src/module/define.js'
import { resultOf } from '../../../src/module/program-result.js'

/** Ansible takes `command`'s options out of the line, and then does not read them. */
const IGNORED = { type: 'raw', description: 'Without effect, as in Ansible.' } as const

export default defineModule({
  name: 'raw',
  summary: 'Run a command line in a shell, and keep its output as it is',
  arguments: {
    _raw_params: { type: 'str', required: true, description: "The command line, written after the module's name." },
    executable: { type: 'str', description: 'The shell, in place of /bin/sh.' },
    chdir: IGNORED,
    creates: IGNORED,
    removes: IGNORED,
    stdin: IGNORED,
    stdin_add_newline: IGNORED,
    strip_empty_ends: IGNORED,
    warn: IGNORED,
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
