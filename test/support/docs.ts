import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import { onLocalhost, root } from './command.js'

export const read = file => fs.readFileSync(path.join(root, file), 'utf8')

export const filesIn = (folder, ending) =>
  fs
    .readdirSync(path.join(root, folder), { recursive: true })
    .filter(file => file.endsWith(ending))
    .map(file => path.join(folder, file))

export const pages = ['README.md', 'CONTRIBUTING.md', ...filesIn('docs', '.md')]

/** A page's blocks of code in one language. */
export const blocksOf = (page, language) =>
  Array.from(read(page).matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm')), ([, code]) => code)

/** An example is plays, or only tasks. */
export const asPlaybook = yaml => (/^[- ] hosts:|^- import_playbook/m.test(yaml) ? yaml : onLocalhost(yaml))

/** tap puts its loader into every child's NODE_OPTIONS, and tsc does not start under that. */
export const tsc = (args, cwd) =>
  execa('env', ['-u', 'NODE_OPTIONS', `${root}/node_modules/.bin/tsc`, ...args], { cwd, reject: false, all: true })
