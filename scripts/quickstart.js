// `npm start`: a first install in check mode, for real, and again, on a sandbox that lives only for this run.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { execa } from 'execa'

const root = path.join(import.meta.dirname, '..')
const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'trueup-quickstart-'))
const trueup = (args, options) =>
  execa(process.execPath, ['dist/trueup.cjs', ...args], { cwd: root, stdio: 'inherit', ...options })

const RUNS = [
  ['Forecast the first install. Nothing is stored.', ['--check', '--diff']],
  ['Install.', []],
  ['Run it again. Nothing changes.', []],
]

// Ctrl-C reaches the running command too; this script lives on to stop the sandbox.
const interrupted = new AbortController()
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupted.abort())

try {
  const cancelSignal = interrupted.signal
  const { stdout } = await trueup(['sandbox', 'up', '--dir', dir], {
    stdio: ['ignore', 'pipe', 'inherit'],
    cancelSignal,
  })
  // The K8S_AUTH_* variables would send the playbook to some other cluster.
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('K8S_AUTH_')))
  for (const [n, [title, flags]] of RUNS.entries()) {
    const args = ['play', 'playbooks/quickstart.yml', ...flags]
    console.log(`\n${n + 1}/${RUNS.length}  ${title}\n$ trueup ${args.join(' ')}`)
    await trueup(args, { env: { ...env, KUBECONFIG: stdout }, extendEnv: false, cancelSignal })
  }
} catch {
  // The command has said what went wrong.
  process.exitCode = 1
} finally {
  await trueup(['sandbox', 'down', '--dir', dir], { reject: false })
  fs.rmSync(dir, { recursive: true, force: true })
}

if (!process.exitCode) {
  console.log(`
Try next:

  alias trueup="node '${path.join(root, 'dist/trueup.cjs')}'"
  export KUBECONFIG=$(trueup sandbox up)
  trueup play playbooks/quickstart.yml
  trueup play playbooks/quickstart.yml -e replicas=3 --check --diff
  trueup doc oc_process
  trueup sandbox down
`)
}
