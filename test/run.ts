// Runs each test file, or those with one of the given words in their path, against one new sandbox.
// `npm test` runs the bundle of this file, and so the bundled tests; `npm run coverage` runs the sources.
// tap's own command would add its loaders to each file, which takes a fifth longer and gives nothing that we use.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import t from 'tap'
import { ensurePrograms } from '../src/sandbox/programs.js'
import { isFromSource, loaderEnv, root, sharedSandbox } from './support/command.js'

const [folder, ending, seconds] = isFromSource ? ['test', '.test.ts', 1800] : ['build/test', '.test.js', 300]

/** These start first. Helm's tests cost more with every CRD in the cluster, and a long file must not start last. */
const FIRST = ['modules/helm/', 'families/helm/', 'faults/']
const rankOf = file => [...FIRST, ''].findIndex(start => file.startsWith(start))

const words = process.argv.slice(2)
const files = fs
  .readdirSync(path.join(root, folder), { recursive: true, encoding: 'utf8' })
  .filter(file => file.endsWith(ending) && (words.length === 0 || words.some(word => file.includes(word))))
  .sort((a, b) => rankOf(a) - rankOf(b) || a.localeCompare(b))
if (files.length === 0) throw new Error(`No test file has ${words.join(' or ')} in its path.`)

t.setTimeout(0)
// A test waits for the server about half of the time.
t.jobs = Math.min(2 * os.availableParallelism(), 8)
await ensurePrograms(['helm'], process.env, console.error)
await sharedSandbox('down')
const env = { ...process.env, ...loaderEnv, TAP_TIMEOUT: String(seconds), TEST_KUBECONFIG: await sharedSandbox('up') }
t.teardown(() => sharedSandbox('down'))

// `t.spawn` puts a loader of its own in NODE_OPTIONS, so `env` replaces that.
const node = [`NODE_OPTIONS=${loaderEnv.NODE_OPTIONS ?? ''}`, process.execPath, '--enable-source-maps']
for (const file of files)
  void t.spawn('env', [...node, path.join(folder, file)], { cwd: root, timeout: seconds * 1000, env }, file)
