// `npm run bench`: trueup and its peers, in turn, on one control plane. docs/performance.md has the method.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'
import { execa } from 'execa'
import which from 'which'
import yargs from 'yargs'
import { delayed } from './delay.js'
import { fleetRows } from './fleet.js'
import { startHosts } from './hosts.js'
import { measure } from './measure.js'
import { operatorRows } from './operator.js'
import { waveRows } from './waves.js'
import { WORKLOADS, withMitogen } from './workloads.js'

const ROWS = [...Object.keys(WORKLOADS), 'waves', 'fleet', 'operator']

const flags = yargs(process.argv.slice(2))
  .options({
    runs: { type: 'number', default: 5, describe: 'How many times each tool runs' },
    only: { type: 'array', choices: ROWS, default: ROWS },
    without: { type: 'array', string: true, default: [], describe: 'Peers to leave out, such as ansible-playbook' },
    mitogen: { type: 'string', describe: 'The folder that holds ansible_mitogen, for one more peer' },
    delay: { type: 'number', default: 0, describe: 'Milliseconds to add to each round trip' },
    resources: { type: 'number', default: 1000, describe: 'How many the operator converges' },
    reconciles: { type: 'number', default: 10_000, describe: "Over how many the operator's memory is followed" },
    scale: { type: 'boolean', describe: 'Compare trueup with itself at ten times the size' },
  })
  .check(({ runs }) => (Number.isInteger(runs) && runs > 0) || '--runs takes a whole number, from 1 up.')
  .check(({ without }) => !without.includes('trueup') || '--without takes only peers.')
  .strict()
  .parseSync()

const workloads = flags.only.filter(name => name in WORKLOADS)
const toolsOf = name => Object.keys(WORKLOADS[name]().tools).map(tool => tool.split(' ')[0])
const needed = workloads.flatMap(toolsOf).filter(name => !flags.without.includes(name))
const peers = flags.scale ? [] : ['oc', 'ansible-playbook'].filter(name => needed.includes(name))
const missing = [...(workloads.length || flags.only.includes('fleet') ? ['time'] : []), 'kubectl', ...peers].filter(
  name => !which.sync(name, { nothrow: true }),
)
if (missing.length) {
  console.error(`Not on PATH: ${missing.join(', ')}. Install them, or leave a peer out with --without.`)
  process.exit(1)
}

const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'trueup-bench-'))
const sandbox = (...args) =>
  execa(process.execPath, [path.join(import.meta.dirname, '../../dist/trueup.cjs'), 'sandbox', ...args, '--dir', dir])
const row = (...cells) => console.log(`| ${cells.map(cell => String(cell).replaceAll('|', '\\|')).join(' | ')} |`)
const figures = ({ seconds, cpu, megabytes }) => [
  `${seconds.toPrecision(3)} s`,
  `${cpu.toFixed(2)} s`,
  `${Math.round(megabytes)} MB`,
]
const keeping = (workload, isKept) => ({
  ...workload,
  tools: Object.fromEntries(Object.entries(workload.tools).filter(([name]) => isKept(name.split(' ')[0]))),
})

async function againstPeers(options) {
  row('Workload', 'Tool', 'Median', 'CPU', 'Peak memory', "Time over trueup's", 'Load average')
  console.log('|---|---|--:|--:|--:|--:|--:|')
  for (const name of workloads) {
    const kept = keeping(WORKLOADS[name](), tool => !flags.without.includes(tool))
    const workload = flags.mitogen ? withMitogen(kept, WORKLOADS[name]().tools, flags.mitogen) : kept
    const [ours, ...others] = await measure(workload, options)
    row(workload.title, ours.name, ...figures(ours), '', os.loadavg()[0].toFixed(1))
    for (const other of others)
      row('', other.name, ...figures(other), Number((other.seconds / ours.seconds).toPrecision(3)), '')
  }
}

async function atTenTimes(options) {
  row('Workload', 'Median', 'CPU', 'Peak memory', 'Time over that of a tenth')
  console.log('|---|--:|--:|--:|--:|')
  for (const name of workloads.filter(each => WORKLOADS[each]().count)) {
    const [small, large] = [WORKLOADS[name](), WORKLOADS[name](WORKLOADS[name]().count * 10)]
    const alone = async workload =>
      (
        await measure(
          keeping(workload, tool => tool === 'trueup'),
          options,
        )
      )[0]
    const [tenth, whole] = [await alone(small), await alone(large)]
    row(large.title, ...figures(whole), (whole.seconds / tenth.seconds).toFixed(1))
  }
}

async function inWaves(options) {
  console.log()
  row('Workload', 'Waves')
  console.log('|---|--:|')
  for await (const cells of waveRows(options)) row(...cells)
}

async function overFleet(options) {
  console.log()
  row('Workload', 'Proxy starts', 'Median', 'CPU')
  console.log('|---|--:|--:|--:|')
  for await (const cells of fleetRows(options)) row(...cells)
}

async function asOperator(options) {
  console.log()
  row('Operator', 'trueup', 'Load average')
  console.log('|---|--:|--:|')
  for await (const cells of operatorRows(options)) row(...cells, os.loadavg()[0].toFixed(1))
}

// Ctrl-C reaches the running tool too; this script lives on to stop the sandbox.
process.on('SIGINT', () => undefined)
let sshd
try {
  const { stdout: kubeconfig } = await sandbox('up', '--no-node')
  // Nothing of the user's settings may lead a tool to another cluster.
  const KUBECONFIG = flags.delay ? await delayed(kubeconfig, flags.delay) : kubeconfig
  const env = { PATH: process.env.PATH, HOME: dir, LC_ALL: 'C.UTF-8', KUBECONFIG }
  if (workloads.some(name => WORKLOADS[name]().needsHosts)) sshd = await startHosts()
  console.log(`${os.availableParallelism()} × ${os.cpus()[0].model}, Node ${process.version}, ${flags.runs} runs\n`)
  if (workloads.length) await (flags.scale ? atTenTimes : againstPeers)({ runs: flags.runs, dir, env })
  if (flags.only.includes('waves') && !flags.scale) await inWaves({ dir, env: { ...env, KUBECONFIG: kubeconfig } })
  if (flags.only.includes('fleet') && !flags.scale) await overFleet({ dir, env, runs: flags.runs })
  const { resources, reconciles } = flags
  if (flags.only.includes('operator') && !flags.scale)
    await asOperator({ dir, env: { ...env, KUBECONFIG: kubeconfig }, resources, reconciles })
} finally {
  await sshd?.stop()
  await sandbox('down')
  fs.rmSync(dir, { recursive: true, force: true })
}
