import {
  COMMAND_ARGUMENTS,
  COMMAND_FORMS,
  COMMAND_NOTES,
  COMMAND_RETURNS,
  runCommand,
} from '../../../src/families/builtin/commands.js'
import { expandPath } from '../../../src/machine/files/expand-path.js'
import { splitWords } from '../../../src/machine/processes/command-line.js'
import { defineModule } from '../../../src/module/define.js'

export default defineModule({
  name: 'command',
  summary: 'Run a program, with no shell',
  notes: COMMAND_NOTES,
  arguments: {
    ...COMMAND_ARGUMENTS,
    expand_argument_vars: { type: 'bool', default: true, description: 'Expand ~ and $VARIABLES in each word.' },
    executable: { type: 'str', description: 'Without effect, as in Ansible. Use the shell module.' },
  },
  exclusive: COMMAND_FORMS,
  requiredOneOf: COMMAND_FORMS,
  supportsCheckMode: true,
  returns: COMMAND_RETURNS,
  examples: `
- command: openssl genrsa -out tls.key 4096
  args:
    creates: tls.key`,

  run(args, ctx) {
    if (args.executable) ctx.warn(`command does not use 'executable' (${args.executable}). Use the shell module.`)
    const cmd = args.argv ?? splitWords(args._raw_params ?? args.cmd ?? '')
    return runCommand(ctx, cmd, args.expand_argument_vars ? cmd.map(word => expandPath(word, ctx.env)) : cmd, args)
  },
})
