import { defineModule } from '../../../src/module/define.js'
import { InputError } from '../../../src/values/input-error.js'

export default defineModule({
  name: 'slurp',
  summary: 'Read a file as base64',
  arguments: { src: { type: 'path', required: true, aliases: ['path'], description: 'The file.' } },
  supportsCheckMode: true,
  returns: { content: 'The bytes, in base64.', encoding: "Always 'base64'.", source: 'The path.' },
  examples: `
- slurp:
    src: build/token
  register: token`,

  run({ src }, { files }) {
    const stats = files.stat(src)
    if (!stats) throw new InputError(`File not found: ${src}`)
    if (stats.isDirectory()) throw new InputError(`Source is a directory and must be a file: ${src}`)
    return { content: files.read(src).toString('base64'), source: src, encoding: 'base64' }
  },
})
