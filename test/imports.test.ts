import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { root } from './support/command.js'

/** What each part may import, besides itself. docs/architecture.md explains why. */
const MAY_IMPORT = {
  values: [],
  lifetime: ['values'],
  yaml: ['values'],
  templating: ['values', 'lifetime', 'yaml'],
  kube: ['values', 'lifetime', 'yaml'],
  gcp: ['values'],
  sandbox: ['values', 'kube', 'module'],
  openshift: ['values', 'yaml', 'kube', 'module'],
  'pod-host': ['values', 'kube'],
  module: ['values', 'lifetime', 'yaml', 'kube', 'gcp'],
  release: ['values', 'yaml', 'templating', 'kube', 'openshift', 'module'],
  helm: ['values', 'yaml', 'kube', 'module', 'release'],
  blueprint: ['values', 'yaml', 'templating', 'kube', 'gcp', 'module'],
  playbook: ['values', 'lifetime', 'yaml', 'templating', 'module'],
  report: ['values', 'module', 'playbook'],
  collection: ['values', 'yaml', 'module'],
  modules: ['blueprint', 'helm', 'pod-host', 'release', 'values', 'yaml', 'kube', 'gcp', 'openshift', 'module'],
  api: ['values', 'module', 'playbook', 'report', 'sandbox', 'modules'],
  'index.ts': ['values', 'module', 'api'],
  cli: ['api', 'values', 'module', 'playbook', 'report', 'sandbox', 'collection', 'modules'],
}

const files = ['src', 'modules']
  .flatMap(top => fs.readdirSync(path.join(root, top), { recursive: true }).map(file => path.join(top, file)))
  .filter(file => file.endsWith('.ts'))
const partOf = file => file.split('/')[file.startsWith('src/') ? 1 : 0]

/** A file's imports within the project. One that brings only types leaves no trace at run time. */
function importsOf(file) {
  const found = fs
    .readFileSync(path.join(root, file), 'utf8')
    .matchAll(/^(?:import|export) (type )?[^']*?from '(\.[^']*)\.js'|import\('(\.[^']*)\.js'\)/gm)
  return [...found].map(([, typeOnly, eager, lazy]) => ({
    target: path.join(path.dirname(file), `${eager ?? lazy}.ts`),
    typeOnly,
  }))
}

const graph = new Map(files.map(file => [file, importsOf(file)]))
const edges = [...graph].flatMap(([file, imports]) => imports.map(({ target }) => [file, target]))

t.ok(edges.length > files.length, 'the imports were found')
t.same(
  edges.filter(
    ([file, target]) => partOf(file) !== partOf(target) && !MAY_IMPORT[partOf(file)].includes(partOf(target)),
  ),
  [],
  'each part imports only the parts below it',
)
t.same(
  edges.filter(
    ([file, target]) => partOf(target) === 'modules' && partOf(file) === 'modules' && file !== 'modules/index.ts',
  ),
  [],
  'no module imports another',
)
t.same(
  files.filter(file => partOf(file) !== 'cli' && /process\.exit/.test(fs.readFileSync(path.join(root, file), 'utf8'))),
  ['src/kube/plugin-relay.ts', 'src/blueprint/run/ctx-command.ts'],
  "only the command exits, and the programs that are kubectl's login plugin and a blueprint script's ctx",
)

const cleared = new Set()
function circleFrom(file, trail) {
  if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(' -> ')]
  if (cleared.has(file)) return []
  const circles = graph
    .get(file)
    .flatMap(({ target, typeOnly }) => (typeOnly ? [] : circleFrom(target, [...trail, file])))
  cleared.add(file)
  return circles
}
t.same(
  files.flatMap(file => circleFrom(file, [])),
  [],
  'there are no circles',
)
