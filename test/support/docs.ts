import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import { cleanEnv, onLocalhost, root } from './command.js'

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

export const tsc = (args, cwd) =>
  execa(`${root}/node_modules/.bin/tsc`, args, { cwd, env: cleanEnv, extendEnv: false, reject: false, all: true })
