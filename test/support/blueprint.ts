import fs from 'node:fs'
import path from 'node:path'
import { folderWith } from './command.js'
import { callModule } from './modules.js'

export const HEADER = 'tosca_definitions_version: cloudify_dsl_1_3\n'

/** A blueprint in a folder of its own. `text` starts on line 2 of the file; `args` and `env` go with every call. */
export function blueprintWith(text, { files = {}, args = {}, env = {} } = {}) {
  const withHeader = body => HEADER + body.replace(/^\n/, '')
  const cwd = folderWith({ 'app.yaml': withHeader(text), ...files })
  const stateFile = path.join(cwd, '.trueup/app.json')
  const read = name => (fs.existsSync(path.resolve(cwd, name)) ? fs.readFileSync(path.resolve(cwd, name), 'utf8') : '')
  const write = (name, content) => fs.writeFileSync(path.resolve(cwd, name), content)
  const run = (more = {}, check = false) =>
    callModule('blueprint', { src: 'app.yaml', ...args, ...more }, { cwd, env, check })
  return {
    cwd,
    stateFile,
    read,
    write,
    run,
    check: more => run(more, true),
    rewrite: body => write('app.yaml', withHeader(body)),
    /** The lines that scripts have added to the file `log` since this was last called. */
    logged() {
      const lines = read('log').split('\n').filter(Boolean)
      write('log', '')
      return lines
    },
  }
}

/** Such as ['db create', 'web keep']; or the message, so that an unexpected failure explains itself. */
export const actionsOf = result => result.plan?.map(({ node, action }) => `${node} ${action}`) ?? result.msg
