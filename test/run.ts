// Runs each test file, or those with one of the given words in their path, against one new sandbox.
// `--ansible` keeps only the files whose outcome can depend on the version of Ansible.
// `npm test` runs the bundle of this file, and so the bundled tests; `npm run coverage` runs the sources.
// tap's own command would add its loaders to each file, which takes a fifth longer and gives nothing that we use.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { parseArgs } from 'node:util'
import t from 'tap'
import { ensurePrograms } from '../src/sandbox/programs.js'
import { isFromSource, loaderEnv, root, sharedSandbox } from './support/command.js'

const [folder, ending, seconds] = isFromSource ? ['test', '.test.ts', 1800] : ['build/test', '.test.js', 450]

/** The long files start first. Helm's lead, since helm reads every CRD that earlier tests have left. */
const FIRST = ['modules/helm/', 'faults/', 'modules/kubernetes/', 'playbook/keys', 'docs/', 'remote/', 'sandbox/']
const rankOf = file => [...FIRST, ''].findIndex(start => file.startsWith(start))

const usesAnsible = file =>
  /^(python|playbook\/plugins)\//.test(file) ||
  fs.readFileSync(path.join(root, 'test', file.replace(/js$/, 'ts')), 'utf8').includes('support/ansible.js')

const { values: flags, positionals: words } = parseArgs({
  options: { ansible: { type: 'boolean' } },
  allowPositionals: true,
})
const files = fs
  .readdirSync(path.join(root, folder), { recursive: true, encoding: 'utf8' })
  .filter(file => file.endsWith(ending) && (words.length === 0 || words.some(word => file.includes(word))))
  .filter(file => !flags.ansible || usesAnsible(file))
  .sort((a, b) => rankOf(a) - rankOf(b) || a.localeCompare(b))
if (files.length === 0) throw new Error(`No test file has ${words.join(' or ')} in its path.`)

t.setTimeout(0)
// Many tests mostly wait, for a controller, a retry or a time-out.
t.jobs = Math.min(3 * os.availableParallelism(), 8)
await ensurePrograms(['helm'], process.env, console.error)
await sharedSandbox('down')
const env = { ...process.env, ...loaderEnv, TAP_TIMEOUT: String(seconds), TEST_KUBECONFIG: await sharedSandbox('up') }
// Each start of Node would spend 50 ms on these, and the tests reach nothing that needs them.
Object.assign(env, { NODE_EXTRA_CA_CERTS: undefined })
t.teardown(() => sharedSandbox('down'))

// `t.spawn` puts a loader of its own in NODE_OPTIONS, so `env` replaces that.
const node = [`NODE_OPTIONS=${loaderEnv.NODE_OPTIONS ?? ''}`, process.execPath, '--enable-source-maps']
// As in src/cli/launch.ts: Node 20 optimises too eagerly for a short run.
if (process.versions.node.startsWith('20.')) node.push('--interrupt-budget=600000')
for (const file of files)
  void t.spawn('env', [...node, path.join(folder, file)], { cwd: root, timeout: seconds * 1000, env }, file)
