// A workload names its tools. Each tool is a function from a place (a namespace and a folder) to a command.
import path from 'node:path'
import { hostsPlay } from './hosts.js'
import { HOSTVARS_PLAY, TEMPLATE, factsPlay, foreignPlay, growingPlay, hostList, objectsOf, playOf } from './objects.js'

const TRUEUP = [process.execPath, path.join(import.meta.dirname, '../../dist/trueup.cjs')]
const FLOOR = [process.execPath, path.join(import.meta.dirname, 'floor.js')]

const players = (playFor, ...flags) => ({
  trueup: place => [...TRUEUP, 'play', place.write('play.yml', playFor(place)), ...flags],
  'ansible-playbook': place => ['ansible-playbook', place.write('play.yml', playFor(place)), ...flags],
})
const floor = (count, atOnce) => place => [
  ...FLOOR,
  place.writeJson('all.json', objectsOf(count, place.namespace)),
  atOnce,
]
const manifests = (count, place) => place.write('objects.yml', ...objectsOf(count, place.namespace))

const taskEach = count => place =>
  playOf(
    objectsOf(count, place.namespace).map(definition => ({
      name: `${definition.kind} ${definition.metadata.name}`,
      'kubernetes.core.k8s': { definition },
    })),
  )

const playEach = (...flags) => players(taskEach(50), ...flags).trueup
const planIn = ({ folder }) => path.join(folder, 'plan.json')
const underPlan = place => playEach('--plan', planIn(place))(place)
const asApp = place => playEach('--app', `${place.namespace}/bench`, '--prune')(place)

const overSsh = (hosts, peers = true) => ({
  title: `50 file, copy, template and command tasks over SSH, converged, on ${hosts} host${hosts > 1 ? 's' : ''}`,
  start: 'converged',
  needsHosts: true,
  tools: {
    trueup: place => [...TRUEUP, 'play', ...hostsPlay(hosts, 50, place)],
    ...(peers && { 'ansible-playbook': place => ['ansible-playbook', ...hostsPlay(hosts, 50, place)] }),
  },
})

/** Adds Ansible with the user's copy of Mitogen, where Ansible is among `tools`. */
export function withMitogen(workload, { 'ansible-playbook': plain }, folder) {
  const plugins = path.resolve(folder, 'ansible_mitogen/plugins/strategy')
  const settings = ['env', 'ANSIBLE_STRATEGY=mitogen_linear', `ANSIBLE_STRATEGY_PLUGINS=${plugins}`]
  const mitogen = place => [...settings, ...plain(place)]
  return plain ? { ...workload, tools: { ...workload.tools, 'ansible-playbook with Mitogen': mitogen } } : workload
}

const alone = (title, count, play, ...flags) => ({
  title,
  count,
  start: 'empty',
  tools: { trueup: players(() => play, ...flags).trueup },
})

/**
 * `start` is `converged` if each run finds its objects there, and `empty` if it gets a new namespace. A tool gets to
 * the converged state by its own command, or by those in `setUp`.
 */
export const WORKLOADS = {
  rerun: (count = 50) => ({
    title: `${count} one-object k8s tasks, converged rerun`,
    count,
    start: 'converged',
    tools: { ...players(taskEach(count)), floor: floor(count, '1') },
  }),
  first: (count = 50) => ({ title: 'The same, first run', start: 'empty', tools: players(taskEach(count)) }),
  check: (count = 50) => ({
    title: 'The same, --check of a first run',
    start: 'empty',
    tools: players(taskEach(count), '--check'),
  }),
  plan: () => ({
    title: '50 one-object k8s tasks, converged rerun under a saved plan',
    start: 'converged',
    tools: { trueup: playEach(), 'trueup --plan': underPlan },
    setUp: { 'trueup --plan': [playEach(), place => playEach('--check', '--save-plan', planIn(place))(place)] },
  }),
  app: () => ({
    title: '50 one-object k8s tasks, converged rerun as an app',
    start: 'converged',
    tools: { trueup: playEach(), 'trueup --app --prune': asApp },
  }),
  bulk: (count = 500) => ({
    title: `${count} objects in one task, converged rerun`,
    count,
    start: 'converged',
    tools: {
      ...players(place => playOf([{ 'kubernetes.core.k8s': { src: manifests(count, place) } }])),
      'kubectl apply --server-side': place => ['kubectl', 'apply', '--server-side', '-f', manifests(count, place)],
      floor: floor(count, '16'),
    },
  }),
  facts: (count = 1000) => ({
    title: `${count} set_fact tasks with filters and when`,
    count,
    start: 'empty',
    tools: players(() => factsPlay(count)),
  }),
  appends: (count = 1000) =>
    alone(`A loop of ${count} set_fact appends`, count, growingPlay(count, 'all | default([]) + [item]')),
  combines: (count = 1000) =>
    alone(`A loop of ${count} combines`, count, growingPlay(count, "all | default({}) | combine({'k' ~ item: item})")),
  hostvars: (count = 300) =>
    alone(`hostvars read on each of ${count} hosts`, count, HOSTVARS_PLAY, '-c', 'local', '-i', hostList(count)),
  foreign: (count = 50) => ({
    title: `${count} tasks of Ansible's Python modules, converged rerun`,
    count,
    start: 'converged',
    tools: players(({ folder }) => foreignPlay(count, folder)),
  }),
  ssh: () => overSsh(1),
  ssh20: () => overSsh(20),
  ssh100: () => overSsh(100, false),
  process: () => ({
    title: 'One oc_process call, 5 objects, converged',
    start: 'converged',
    tools: {
      trueup: ({ namespace, write, writeJson }) => {
        const args = { namespace, src: write('template.yml', TEMPLATE), params: { NAME: 'shop' } }
        return [...TRUEUP, 'module', 'oc_process', writeJson('args.json', args)]
      },
      'oc process | oc apply': ({ namespace, write }) => {
        const script = 'oc process --local -f "$0" -p NAME=shop | oc apply -n "$1" -f -'
        return ['sh', '-c', script, write('template.yml', TEMPLATE), namespace]
      },
    },
  }),
}
