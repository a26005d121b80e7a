import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { hideAnsible } from './environment/without-ansible.js'

/** In the bundles that `npm test` runs, `import.meta.url` is that of dist/index.js. */
export const isFromSource = import.meta.url.endsWith('.ts')
export const root = path.resolve(fileURLToPath(import.meta.url), isFromSource ? '../../..' : '../..')
/** The command, as an argument for node under `cleanEnv`. */
export const bin = path.join(root, isFromSource ? 'src/cli/main.ts' : 'dist/trueup.cjs')

/** Lets every node that a test starts, at any depth, run TypeScript. */
export const loaderEnv = isFromSource
  ? {
      NODE_OPTIONS: `--import=${new URL('environment/load-tsx.js', import.meta.url)}`,
      TSX_TSCONFIG_PATH: path.join(root, 'test/tsconfig.tsx.json'),
    }
  : {}

/** An ssh, a sudo and the like that only fail. */
export const standIns = path.join(root, 'test/support/environment/stand-ins')
const withoutStandIns = process.env.PATH.split(path.delimiter).filter(folder => folder !== standIns)
process.env.PATH = withoutStandIns.join(path.delimiter)
hideAnsible(path.join(root, '.tap/without-ansible'))
process.env.PATH = standIns + path.delimiter + process.env.PATH

/** Nothing in it leads to a cluster or a setting of the person who runs the tests. */
export const cleanEnv = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(K8S_AUTH_|HELM_|ANSIBLE_|KUBERNETES_|GCP_|GOOGLE_|SSH_|TRUEUP_(?!.*MIRROR)|NODE_OPTIONS|_TAPJS)/.test(name),
    ),
  ),
  ...loaderEnv,
  METADATA_SERVER_DETECTION: 'none',
  // The tests are short of CPU, and helm and kubectl spend a fifth of theirs on collecting garbage.
  GOGC: '400',
  GOMEMLIMIT: '1500MiB',
  // With fewer threads that look for work, the sandbox takes a quarter less, and helm a tenth.
  GOMAXPROCS: String(Math.ceil(os.availableParallelism() / 2)),
  KUBECONFIG: path.join(root, 'build/no-kubeconfig'),
}

const folders = []
process.on('exit', () => folders.forEach(folder => fs.rmSync(folder, { recursive: true, force: true })))

/** A temporary folder with these files in it. */
export function folderWith(files = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'trueup-test-')))
  folders.push(folder)
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true })
    fs.writeFileSync(path.join(folder, name), content, { mode: String(content).startsWith('#!') ? 0o755 : 0o644 })
  }
  return folder
}

/** Runs the command. */
export const trueup = (args, { env = {}, ...options } = {}) =>
  execa(process.execPath, [bin, ...args], {
    env: { ...cleanEnv, ...env },
    extendEnv: false,
    reject: false,
    all: true,
    input: '',
    // A password would be asked for at the terminal of the person who runs the tests.
    detached: args.some(word => /^(vault|-[JkK]+)$/.test(word)),
    ...options,
  })

/** Runs `trueup sandbox` for the sandbox that the tests share. `up` reuses a running one, and gives its kubeconfig. */
export async function sharedSandbox(verb) {
  const options = { stderr: 'inherit', all: false, reject: true }
  return (await trueup(['sandbox', verb, '--dir', path.join(root, '.tap/sandbox')], options)).stdout
}

/** Runs a playbook given as text, beside any other files. `recap` has each host's counts, less the zeros. */
export async function play(playbook, { files = {}, args = [], env = {} } = {}) {
  const cwd = folderWith({ 'play.yml': playbook, ...files })
  const run = await trueup(['play', 'play.yml', ...args], { cwd, env })
  return {
    status: run.exitCode,
    output: run.all,
    stdout: run.stdout,
    stderr: run.stderr,
    recap: recapOf(run.stdout),
    cwd,
  }
}

export function recapOf(stdout) {
  const counts = text =>
    Object.fromEntries([...text.matchAll(/(\w+)=([1-9]\d*)/g)].map(([, key, n]) => [key, Number(n)]))
  return Object.fromEntries([...stdout.matchAll(/^(\S+)\s+: (ok=.*)$/gm)].map(([, host, text]) => [host, counts(text)]))
}

/** A play on localhost. `tasks` is YAML with no indentation; `header` holds more of the play's keywords. */
export const onLocalhost = (tasks, header = '') =>
  `- hosts: localhost\n  gather_facts: false\n${header.trim().replace(/^(?=.)/gm, '  ')}\n  tasks:\n${tasks.replace(/^\n/, '').replace(/^(?=.)/gm, '    ')}\n`

/** Polls until `probe` gives something truthy. */
export async function eventually(probe, what = String(probe)) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await new Promise(done => setTimeout(done, 50))) {
    const found = await probe()
    if (found) return found
  }
  throw new Error(`Never came true: ${what}`)
}

/** The command lines of the running processes that mention `text`. */
export async function processesNaming(text) {
  if (!fs.existsSync('/proc/self'))
    return (await execa('ps', ['-A', '-ww', '-o', 'args='])).stdout.split('\n').filter(line => line.includes(text))
  const read = pid => fs.promises.readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')
  const lines = await Promise.all(
    fs
      .readdirSync('/proc')
      .filter(name => /^\d+$/.test(name))
      .map(read),
  )
  return lines.map(line => line.replaceAll('\0', ' ')).filter(line => line.includes(text))
}

export const onAllHosts = tasks => `- hosts: all\n  gather_facts: false\n  tasks:${tasks.replace(/^(?=.)/gm, '    ')}\n`
