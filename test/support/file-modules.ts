import fs from 'node:fs'
import path from 'node:path'
import { matches } from './assertions.js'
import { folderWith } from './command.js'
import { callModule } from './modules.js'

// The modes of new files are part of what is tested.
process.umask(0o022)

/** A temporary folder in which the file modules are called. `links` maps names to targets. */
export function workspace(files = {}, links = {}) {
  const cwd = folderWith(files)
  const at = name => path.resolve(cwd, name)
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, at(name))
  const call = (module, args, options = {}) => callModule(module, args, { cwd, ...options })
  const state = () => stateOf(cwd)

  return {
    at,
    call,
    read: (name, encoding = 'utf8') => fs.readFileSync(at(name), encoding),
    mode: name => (fs.statSync(at(name)).mode & 0o7777).toString(8),
    list: (name = '.') => fs.readdirSync(at(name)).sort(),

    /** Check, run, run again. Gives the result of the run. */
    async converges(t, module, args, changed = true) {
      const before = state()
      const check = await call(module, args, { check: true })
      t.strictSame(state(), before, 'check mode stores nothing')
      const run = await call(module, args)
      const after = state()
      const again = await call(module, args)
      t.strictSame(
        [check, run, again].map(result => (result.failed ? result.msg : result.changed)),
        [changed, changed, false],
        `${module} ${JSON.stringify(args)}`,
      )
      t.strictSame(state(), changed ? after : before, 'what reports no change makes none')
      return run
    },

    /** The call fails with this message, and leaves every file as it was. */
    async refuses(t, module, args, message) {
      const before = state()
      const result = await call(module, args)
      matches(t, result, { failed: true, changed: false, msg: message })
      t.strictSame(state(), before, 'nothing is lost or left behind')
      return result
    },
  }
}

function stateOf(file) {
  const stats = fs.lstatSync(file)
  const { mode, uid, gid, ino, mtimeMs } = stats
  if (stats.isDirectory())
    return [
      mode,
      uid,
      gid,
      fs
        .readdirSync(file)
        .sort()
        .map(name => [name, stateOf(path.join(file, name))]),
    ]
  return [mode, uid, gid, ino, mtimeMs, stats.isFile() ? fs.readFileSync(file, 'latin1') : fs.readlinkSync(file)]
}
