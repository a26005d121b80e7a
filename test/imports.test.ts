import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { root } from './support/command.js'

/** A folder imports only those before it, types included. docs/architecture.md explains why. */
const LAYERS = `values machine yaml templating
  kube/object kube/login kube/client kube/reactions kube/forecast kube kube/wait kube/write kube/gateway gcp module
  families modules python remote playbook plan report operator sandbox collection api index.ts cli`.split(/\s+/)
const FAMILIES = 'builtin kubernetes openshift chart release helm gcp pod-host blueprint'.split(' ')
const ORDER = LAYERS.flatMap(layer => (layer === 'families' ? FAMILIES.map(name => `families/${name}`) : layer))
const MOST_FILES = 21

const filesUnder = (...tops) =>
  tops
    .flatMap(top => fs.readdirSync(path.join(root, top), { recursive: true }).map(file => path.join(top, file)))
    .filter(file => file.endsWith('.ts'))
const textOf = file => fs.readFileSync(path.join(root, file), 'utf8')
const layerOf = file =>
  ORDER.filter(layer => `${file.replace(/^src\//, '')}/`.startsWith(`${layer}/`)).sort((a, b) => b.length - a.length)[0]
const importsOf = file =>
  [...textOf(file).matchAll(/(?:^(?:import|export) [^']*?from |import\()'(\.[^']*)\.[jt]s'/gm)].map(([, target]) =>
    path.join(path.dirname(file), `${target}.ts`),
  )

const files = filesUnder('src', 'modules')
const graph = new Map(files.map(file => [file, importsOf(file)]))
const edges = [...graph].flatMap(([file, targets]) => targets.map(target => [file, target]))
const forbid = (rule, isBroken) =>
  t.strictSame(
    edges.filter(([file, target]) => isBroken(layerOf(file), layerOf(target), file)),
    [],
    rule,
  )

t.ok(edges.length > files.length, 'the imports were found')
t.strictSame(
  files.filter(file => !layerOf(file)),
  [],
  'every file is in a layer',
)
forbid('no import goes upwards', (from, to) => ORDER.indexOf(from) < ORDER.indexOf(to))
forbid(
  'only modules and families import a family',
  (from, to) => to.startsWith('families') && !/^(families|modules)/.test(from),
)
forbid(
  'only api and cli import the modules',
  (from, to) => to === 'modules' && !['modules', 'api', 'cli'].includes(from),
)
forbid('no module imports another', (from, to, file) => from === to && to === 'modules' && file !== 'modules/index.ts')
forbid('the executor knows nothing of Kubernetes', (from, to) => from === 'playbook' && to.startsWith('kube'))
t.strictSame(
  files.filter(file => layerOf(file) !== 'cli' && /process\.exit/.test(textOf(file))).sort(),
  ['src/families/blueprint/run/ctx-command.ts', 'src/kube/login/plugin-relay.ts'],
  "only the command exits, and the programs that are a blueprint script's ctx and kubectl's login plugin",
)

const cleared = new Set()
function circlesFrom(file, trail) {
  if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(' -> ')]
  if (cleared.has(file)) return []
  const circles = graph.get(file).flatMap(target => circlesFrom(target, [...trail, file]))
  cleared.add(file)
  return circles
}
t.strictSame(
  files.flatMap(file => circlesFrom(file, [])),
  [],
  'there are no circles',
)

const folders = filesUnder('src', 'modules', 'test').map(file => path.dirname(file))
t.strictSame(
  [...new Set(folders)].filter(folder => folders.filter(each => each === folder).length > MOST_FILES),
  [],
  'no folder is crowded',
)
