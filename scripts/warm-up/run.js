// Runs the bundled command on a small play, then saves the bytecode of all that it compiled on the way.
// Saving every function's would cost each run more to load than it saves.
import fs from 'node:fs'
import { createRequire } from 'node:module'
import vm from 'node:vm'

const bundle = new URL('../../dist/command.js', import.meta.url)
const script = new vm.Script(fs.readFileSync(bundle, 'utf8'), { filename: 'command.js' })
process.on('exit', () => fs.writeFileSync(new URL('command.cache', bundle), script.createCachedData()))
process.argv.splice(2, Infinity, 'play', 'play.yml', '-i', 'localhost,', '-c', 'local')
script.runInThisContext()(createRequire(bundle), bundle.href, url => import(url))
