// Many clusters in one play. Each is the same control plane, under an address of its own.
import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import which from 'which'
import { delayed } from './delay.js'
import { median } from './measure.js'
import { hostList, playOf } from './objects.js'

const TRUEUP = path.join(import.meta.dirname, '../../dist/trueup.cjs')

/** Yields each row's title, proxy starts, time and CPU time. The last includes the proxies'. */
export async function* fleetRows({ dir, env, runs }) {
  const [bin, starts, usage, play] = ['bin', 'starts', 'usage', 'fleet.json'].map(name => path.join(dir, name))
  fs.mkdirSync(bin)
  const counter = '#!/bin/sh\n[ "$1" = proxy ] && echo >> "$HOME/starts"\nexec "$(dirname "$0")/real" "$@"\n'
  fs.writeFileSync(path.join(bin, 'kubectl'), counter, { mode: 0o755 })
  fs.symlinkSync(which.sync('kubectl'), path.join(bin, 'real'))
  const kubeconfigs = []
  for (let n = 0; n < 20; n++) kubeconfigs.push(await delayed(env.KUBECONFIG, 0))

  for (const [hosts, clusters, tasks] of [
    [12, 12, 10],
    [200, 8, 3],
    [200, 20, 3],
  ]) {
    const kubeconfig = `{{ kubeconfigs[(inventory_hostname[1:] | int) % ${clusters}] }}`
    const reads = Array.from({ length: tasks }, () => ({
      k8s_info: { kubeconfig, kind: 'Namespace', name: 'default' },
    }))
    fs.writeFileSync(play, JSON.stringify([{ ...playOf(reads, { kubeconfigs })[0], hosts: 'all' }]))
    const [seconds, cpu, counts] = [[], [], []]
    for (let n = 0; n < runs; n++) {
      fs.writeFileSync(starts, '')
      const command = [process.execPath, TRUEUP, 'play', play, '-c', 'local', '-i', hostList(hosts)]
      const options = { env: { ...env, PATH: bin + path.delimiter + env.PATH }, extendEnv: false, stdin: 'ignore' }
      const { durationMs } = await execa('time', ['-f', '%U %S', '-o', usage, ...command], options)
      const [user, system] = fs.readFileSync(usage, 'utf8').split(' ').map(Number)
      seconds.push(durationMs / 1000)
      cpu.push(user + system)
      counts.push(fs.readFileSync(starts).length)
    }
    const title = `${tasks} k8s_info tasks, ${hosts} hosts on ${clusters} clusters`
    yield [title, Math.max(...counts), `${median(seconds).toPrecision(3)} s`, `${median(cpu).toFixed(2)} s`]
  }
}
