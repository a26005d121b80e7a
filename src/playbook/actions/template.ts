import fs from 'node:fs'
import path from 'node:path'
import pick from 'lodash/pick.js'
import { decodeFile } from '../../machine/files/encoding.js'
import { formatMode } from '../../machine/files/mode.js'
import { withScratchFolder } from '../../machine/files/scratch.js'
import { FILE_ATTRIBUTE_ARGUMENTS, FILE_WRITE_ARGUMENTS } from '../../module/file-arguments.js'
import { fromJson } from '../../values/json.js'
import { toText } from '../../values/text.js'
import type { Dict } from '../../values/value.js'
import { findOnPath } from '../lookups/search-path.js'
import { invokeModule } from '../run/task/invoke-module.js'
import { renderTemplateFile } from '../template-file.js'
import { SYNTAX_ARGUMENTS, syntaxOf } from '../template-syntax.js'
import { defineAction } from './define.js'

const COPY_ARGUMENTS = {
  dest: { type: 'path', required: true, description: "Where it goes. In a folder, it keeps the template's name." },
  force: { type: 'bool', default: true, description: 'Replace a file whose content differs.' },
  follow: { type: 'bool', default: false, description: 'If dest is a link, write to what it leads to.' },
  directory_mode: { type: 'raw', description: 'The mode of the folders that a dest with a trailing slash makes.' },
  ...FILE_WRITE_ARGUMENTS,
  ...FILE_ATTRIBUTE_ARGUMENTS,
} as const

export const template = defineAction({
  name: 'template',
  summary: 'Render a Jinja template to a file',
  notes: ["`mode: preserve` gives the file the template's mode."],
  arguments: {
    src: { type: 'str', required: true, description: 'The template. It is looked for in templates/ first.' },
    ...COPY_ARGUMENTS,
    ...SYNTAX_ARGUMENTS,
    output_encoding: { type: 'str', default: 'utf-8', description: 'The encoding of the file that is written.' },
    remote_src: { type: 'bool', description: 'It makes no difference: templates are always on this machine.' },
  },
  examples: "- template: {src: values.yml.j2, dest: build/values.yml, mode: '0644'}",

  async run(args, call) {
    const { context } = call
    const { src, dest, output_encoding: encoding } = args
    const syntax = syntaxOf(args)
    const content = toText((await renderTemplateFile(src, context, call.templar, { syntax, dest })) ?? '')
    const mode =
      args.mode === 'preserve'
        ? formatMode(context.files.stat(findOnPath(src, 'templates', context))?.mode ?? 0)
        : args.mode
    const copyArgs = fromJson({ ...pick(args, Object.keys(COPY_ARGUMENTS)), mode }) as Dict

    const isFolder = dest.endsWith('/') || context.files.peek(dest)?.isDirectory()
    if (/^utf-?8$/i.test(encoding) && !isFolder) return invokeModule(call, COPY, copyArgs.set('content', content))
    // copy's `content` is UTF-8 text and has no name, so other bytes, and a file for a folder, go by way of `src`.
    const bytes = (await decodeFile(Buffer.alloc(0), encoding, dest)).encode(content)
    return withScratchFolder(folder => {
      const file = path.join(folder, path.basename(src))
      fs.writeFileSync(file, bytes)
      return invokeModule(call, COPY, copyArgs.set('src', file).set('decrypt', false))
    })
  },
})

const COPY = 'ansible.builtin.copy'
