import fs from 'node:fs'
import path from 'node:path'
import { quote } from 'shlex'
import { COMMAND_ARGUMENTS, COMMAND_NOTES, launch, shellOf } from '../../../src/families/builtin/commands.js'
import { expandPath } from '../../../src/machine/files/expand-path.js'
import { withScratchFolder } from '../../../src/machine/files/scratch.js'
import { splitWords } from '../../../src/machine/processes/command-line.js'
import { noteSkippedProgram } from '../../../src/machine/processes/skipped-programs.js'
import { defineModule } from '../../../src/module/define.js'
import { resultOf } from '../../../src/module/program-result.js'
import { InputError } from '../../../src/values/input-error.js'

const { _raw_params, cmd, chdir } = COMMAND_ARGUMENTS
const FIRST_WORD = /^\s*(?:'[^']*'|"[^"]*"|\\.|\S)*/

export default defineModule({
  name: 'script',
  summary: 'Run a script that comes with the playbook',
  notes: [...COMMAND_NOTES, "A shell reads what follows the script's name."],
  arguments: {
    _raw_params,
    cmd,
    chdir,
    creates: { type: 'path', description: 'Skip the task if this path exists.' },
    removes: { type: 'path', description: 'Skip the task unless this path exists.' },
    executable: { type: 'str', description: 'The interpreter to run it with.' },
    decrypt: { type: 'bool', default: true, description: 'Open a script that is a vault.' },
  },
  exclusive: [['_raw_params', 'cmd']],
  requiredOneOf: [['_raw_params', 'cmd']],
  supportsCheckMode: true,
  examples: `
- script: make-certs.sh --days 90
  args:
    creates: tls.crt`,

  run(args, ctx) {
    const { files } = ctx
    const { creates, removes } = args
    if (creates && files.stat(creates)) return { skipped: true, msg: `${creates} exists, matching creates option` }
    if (removes && !files.stat(removes))
      return { skipped: true, msg: `${removes} does not exist, matching removes option` }
    if (args.chdir && !path.isAbsolute(args.chdir)) throw new InputError(`chdir ${args.chdir} must be an absolute path`)

    const line = args._raw_params ?? args.cmd ?? ''
    const [head = ''] = FIRST_WORD.exec(line) ?? []
    const [name] = splitWords(head)
    if (!name) throw new InputError('no script given')
    const source = files.find(expandPath(name, ctx.env))
    if (ctx.checkMode) {
      noteSkippedProgram(files, { ...args, line })
      return creates || removes
        ? { changed: true }
        : { skipped: true, msg: 'Check mode is not supported for this task.' }
    }

    return withScratchFolder(async folder => {
      // A copy, since the script may be a vault or lack the right to be run.
      const copy = path.join(folder, path.basename(source))
      fs.writeFileSync(copy, args.decrypt ? files.readSource(source) : fs.readFileSync(source), { mode: 0o700 })
      const enter = args.chdir ? `cd ${quote(args.chdir)} && ` : ''
      const command = `${enter}${args.executable ?? ''} ${quote(copy)}${line.slice(head.length)}`
      return resultOf(await launch(ctx, [await shellOf(ctx), '-c', command], { job: { form: 'output', folder } }))
    })
  },
})
