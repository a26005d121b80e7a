import { join } from 'shlex'
import {
  COMMAND_ARGUMENTS,
  COMMAND_FORMS,
  COMMAND_NOTES,
  COMMAND_RETURNS,
  runCommand,
  shellOf,
} from '../../../src/families/builtin/commands.js'
import { defineModule } from '../../../src/module/define.js'

export default defineModule({
  name: 'shell',
  summary: 'Run a command line in a shell',
  notes: COMMAND_NOTES,
  arguments: {
    ...COMMAND_ARGUMENTS,
    executable: { type: 'str', description: 'The shell, in place of ansible_shell_executable or /bin/sh.' },
  },
  exclusive: COMMAND_FORMS,
  requiredOneOf: COMMAND_FORMS,
  supportsCheckMode: true,
  returns: COMMAND_RETURNS,
  examples: `
- shell: git log --oneline | wc -l
  register: commits
  changed_when: false`,

  async run(args, ctx) {
    const cmd = args.argv ?? args._raw_params ?? args.cmd ?? ''
    return runCommand(ctx, cmd, [await shellOf(ctx, args.executable), '-c', Array.isArray(cmd) ? join(cmd) : cmd], args)
  },
})
