// Runs the tools of one workload in turn, and checks that they leave the same objects and give the same answer.
import assert from 'node:assert/strict'
import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import { dump } from 'js-yaml'

const KINDS = 'serviceaccounts,configmaps,secrets,services,deployments'
/** What tells two namespaces, or two ways of writing, apart. */
const INCIDENTAL = /^(namespace|uid|resourceVersion|generation|creationTimestamp|annotations|clusterIPs?|status)$/

/** Gives each tool's median time and CPU time in seconds, and the peak memory in MB of its largest process. */
export async function measure({ start, tools, setUp = {}, needsHosts }, { runs, dir, env }) {
  const run = (command, ...args) =>
    execa(command, args, { env, extendEnv: false, cwd: dir, stdin: 'ignore', maxBuffer: 1e9 })
  const newPlace = async () => {
    const namespace = `bench-${randomUUID().slice(0, 8)}`
    await run('kubectl', 'create', 'namespace', namespace)
    const folder = path.join(dir, namespace)
    fs.mkdirSync(folder)
    const save = (name, text) => {
      const file = path.join(folder, name)
      fs.writeFileSync(file, text)
      return file
    }
    return {
      namespace,
      folder,
      write: (name, ...documents) =>
        save(name, documents.map(each => dump(JSON.parse(JSON.stringify(each)))).join('---\n')),
      writeJson: (name, value) => save(name, JSON.stringify(value)),
    }
  }

  const entries = Object.entries(tools).map(([name, commandFor]) => ({
    name,
    commandFor,
    seconds: [],
    cpu: [],
    megabytes: 0,
  }))
  for (const entry of start === 'converged' ? entries : []) {
    entry.place = await newPlace()
    // The floor cannot create. Over SSH Ansible would take minutes to, and must then find trueup's files right.
    const usual = entry.name === 'floor' || needsHosts ? tools.trueup : entry.commandFor
    for (const commandFor of setUp[entry.name] ?? [usual]) await run(...commandFor(entry.place))
  }
  for (let n = 0; n < runs; n++) {
    for (const entry of entries) {
      if (start === 'empty') entry.place = await newPlace()
      const usage = path.join(dir, 'usage')
      const { durationMs, stdout } = await run('time', '-f', '%M %U %S', '-o', usage, ...entry.commandFor(entry.place))
      entry.seconds.push(durationMs / 1000)
      const [kilobytes, user, system] = fs.readFileSync(usage, 'utf8').split(' ').map(Number)
      entry.cpu.push(user + system)
      entry.megabytes = Math.max(entry.megabytes, kilobytes / 1024)
      entry.answer = stdout.match(/answer=\w+/)?.[0]
      if (entry.name.startsWith('trueup') || needsHosts)
        assert.equal(/changed=[1-9]|"changed":true/.test(stdout), start === 'empty' && !entry.answer)
    }
  }

  const outcomeOf = async ({ place, answer }) => {
    const { stdout } = await run('kubectl', 'get', KINDS, '-n', place.namespace, '-l', 'app', '-o', 'json')
    return { answer, ...JSON.parse(stdout, (key, value) => (INCIDENTAL.test(key) ? undefined : value)) }
  }
  const ours = await outcomeOf(entries[0])
  for (const entry of entries.slice(1))
    assert.deepEqual(await outcomeOf(entry), ours, `${entry.name} left other objects`)
  return entries.map(({ name, seconds, cpu, megabytes }) => ({
    name,
    seconds: median(seconds),
    cpu: median(cpu),
    megabytes,
  }))
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[Math.floor((sorted.length - 1) / 2)] + sorted[Math.floor(sorted.length / 2)]) / 2
}
