import { randomBytes } from 'node:crypto'
import os from 'node:os'
import path from 'node:path'
import { describePath } from '../../../src/families/builtin/files/facts.js'
import { defineModule } from '../../../src/module/define.js'
import { InputError } from '../../../src/values/input-error.js'

export default defineModule({
  name: 'tempfile',
  summary: 'Make a temporary file or folder that only its owner can read',
  notes: [
    'Nothing removes it: use `file` with `state: absent`.',
    'When a whole play is checked, it gives the path of a would-be file.',
  ],
  arguments: {
    state: { type: 'str', default: 'file', choices: ['file', 'directory'], description: 'What to make.' },
    path: { type: 'path', description: "The folder to make it in; by default, the system's." },
    prefix: { type: 'str', default: 'ansible.', description: 'The start of its name.' },
    suffix: { type: 'str', default: '', description: 'The end of its name.' },
  },
  supportsCheckMode: false,
  joinsForecast: true,
  returns: { path: 'Its absolute path.' },
  examples: `
- tempfile:
    state: directory
  register: scratch`,

  async run(args, ctx) {
    const folder = ctx.files.resolve(args.path ?? (ctx.env.TMPDIR || os.tmpdir()))
    const name = path.resolve(folder, args.prefix + randomBytes(4).toString('hex') + args.suffix)
    if (!ctx.files.stat(path.dirname(name))?.isDirectory())
      throw new InputError(
        `The folder ${path.dirname(name)} does not exist. Create it first${args.path ? '' : ', or set TMPDIR'}.`,
      )
    if (args.state === 'file') ctx.files.create(name, 0o600)
    else ctx.files.makeDirectory(name, 0o700)
    return { changed: true, path: name, ...(await describePath(ctx, name)) }
  },
})
