import fs from 'node:fs'
import path from 'node:path'
import pick from 'lodash/pick.js'
import { decodeFile } from '../../machine/files/encoding.js'
import { formatMode } from '../../machine/files/mode.js'
import { withScratchFolder } from '../../machine/files/scratch.js'
import { canonicalName, checkArguments } from '../../module/check-arguments.js'
import { FILE_ATTRIBUTE_ARGUMENTS, FILE_WRITE_ARGUMENTS } from '../../module/file-arguments.js'
import type { Arguments } from '../../module/schema.js'
import { fromJson } from '../../values/json.js'
import { toText } from '../../values/text.js'
import type { Dict } from '../../values/value.js'
import { findOnPath } from '../lookups/search-path.js'
import { invokeModule } from '../run/task/invoke-module.js'
import type { TaskCall } from '../run/task/task-call.js'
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

const ARGUMENTS = {
  src: { type: 'str', required: true, description: 'The template. It is looked for in templates/ first.' },
  ...COPY_ARGUMENTS,
  ...SYNTAX_ARGUMENTS,
  output_encoding: { type: 'str', default: 'utf-8', description: 'The encoding of the file that is written.' },
  remote_src: { type: 'bool', description: 'It makes no difference: templates are always on this machine.' },
} as const

export const template = defineAction({
  name: 'template',
  summary: 'Render a Jinja template to a file',
  notes: ["`mode: preserve` gives the file the template's mode."],
  arguments: ARGUMENTS,
  examples: "- template: {src: values.yml.j2, dest: build/values.yml, mode: '0644'}",

  async run(args, call) {
    const { dest, output_encoding: encoding } = args
    const { content, mode } = await render(args, call)
    const copyArgs = fromJson({ ...pick(args, Object.keys(COPY_ARGUMENTS)), mode }) as Dict
    const isFolder = dest.endsWith('/') || call.context.files.peek(dest)?.isDirectory()
    if (/^utf-?8$/i.test(encoding) && !isFolder) return invokeModule(call, COPY, copyArgs.set('content', content))
    return withFile(content, args, copyArgs, withSource => invokeModule(call, COPY, withSource))
  },
})

const COPY = 'ansible.builtin.copy'

/** For another host, where `dest` and the attributes must stay as they were given. */
export async function templateBy(copy: (args: Dict) => Promise<Dict>, given: Dict, call: TaskCall): Promise<Dict> {
  const args = checkArguments({ name: 'template', arguments: ARGUMENTS }, given, call.context)
  const { content, mode } = await render({ ...args, dest: toText(given.get('dest') ?? '') }, call)
  const copyArgs: Dict = new Map([...given].filter(([key]) => canonicalName(COPY_ARGUMENTS, String(key))))
  return withFile(content, args, args.mode === 'preserve' ? copyArgs.set('mode', fromJson(mode)) : copyArgs, copy)
}

type Given = Arguments<typeof ARGUMENTS>

async function render(args: Given, { context, templar }: TaskCall): Promise<{ content: string; mode: Given['mode'] }> {
  const { src, dest } = args
  const content = toText((await renderTemplateFile(src, context, templar, { syntax: syntaxOf(args), dest })) ?? '')
  if (args.mode !== 'preserve') return { content, mode: args.mode }
  return { content, mode: formatMode(context.files.stat(findOnPath(src, 'templates', context))?.mode ?? 0) }
}

/** copy's `content` is UTF-8 text and has no name, so other bytes, and a file for a folder, go by way of `src`. */
async function withFile(
  content: string,
  args: Given,
  copyArgs: Dict,
  copy: (args: Dict) => Promise<Dict>,
): Promise<Dict> {
  const bytes = (await decodeFile(Buffer.alloc(0), args.output_encoding, args.dest)).encode(content)
  return withScratchFolder(folder => {
    const file = path.join(folder, path.basename(args.src))
    fs.writeFileSync(file, bytes)
    return copy(copyArgs.set('src', file).set('decrypt', false))
  })
}
