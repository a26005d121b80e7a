// `npm test [-- WORD…]`: runs each test file, or those with one of the words in its path, against one shared sandbox.
// tap's own command would add its loaders to each file, which takes a fifth longer and gives nothing that we use.
import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { ensurePrograms } from '../src/sandbox/programs.js'
import { root, sandboxDir, trueup } from './support/command.js'

const words = process.argv.slice(2)
const files = fs
  .readdirSync(path.join(root, 'build/test'), { recursive: true, encoding: 'utf8' })
  .filter(file => file.endsWith('.test.js') && (words.length === 0 || words.some(word => file.includes(word))))
  .sort()
if (files.length === 0) throw new Error(`No test file has ${words.join(' or ')} in its path.`)

const sandbox = verb => trueup(['sandbox', verb, '--dir', sandboxDir], { stderr: 'inherit', all: false, reject: true })

t.setTimeout(0)
t.jobs = 4
await ensurePrograms(['helm'], process.env, console.error)
await sandbox('down')
await sandbox('up')
t.teardown(() => sandbox('down'))

for (const file of files) {
  const command = ['-u', 'NODE_OPTIONS', process.execPath, path.join('build/test', file)]
  void t.spawn('env', command, { cwd: root, timeout: 300_000, env: { ...process.env, TAP_TIMEOUT: '300' } }, file)
}
