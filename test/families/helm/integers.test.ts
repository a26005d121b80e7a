import fs from 'node:fs'
import t from 'tap'
import { contains, lacks, matches } from '../../support/assertions.js'
import { call, converges, newNamespace } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { chartFiles, configMap, helm, newHelmHome, watchedHelm } from '../../support/helm.js'

const dump = name => configMap(name, 'all: {{ printf "%#v" .Values | quote }}')
const USES = [
  'pin: {{ .Values.pin | toString | b64enc }}',
  'single: "{{ eq .Values.replicas 1 }}"',
  'text: {{ printf "%d" .Values.replicas | quote }}',
].join('\n  ')
const cwd = folderWith({
  ...chartFiles({ 'uses.yaml': configMap('uses', USES), 'dump.yaml': dump('top') }),
  ...chartFiles({ 'a/b/dump.yaml': dump('sub') }, { folder: 'chart/charts/sub', name: 'sub' }),
  ...chartFiles({ 'dump.yaml': dump('leaf') }, { folder: 'chart/charts/sub/charts/leaf', name: 'leaf' }),
  'site.yml': 'float: 2000000\nports: [{name: a, port: 1}, 7]\nglobal: {limits: {kept: 3}}',
})
await helm(['package', 'chart'], { cwd })
const SETS = [
  'pin=87654321,replicas=1,gone=5,huge=9007199254740993,minus=-3000000',
  'ports[0].port=8080,grid[1][1]=4,mixed={1,a,true},odd\\.k"ey}}=0',
  'sub.size=1000000,sub.leaf.size=2,global.limits.most=5000000,gone=text',
]
const args = { name: 'paint', values_files: ['site.yml'], set_values: SETS.map(value => ({ value: `'${value}'` })) }
const flags = ['-f', 'site.yml', ...SETS.map(value => `--set=${value}`)]
const options = { cwd, env: newHelmHome() }

t.test('integers in set_values render as with --set, and stay out of argv', async t => {
  const { binary_path, argv } = watchedHelm()
  const { stdout } = await helm(['template', 'paint', 'chart', ...flags], { cwd })
  contains(t, stdout, `pin: ${btoa('87654321')}`)
  for (const chart_ref of ['chart', 'paint-1.0.0.tgz']) {
    const result = await call('helm_template', { ...args, binary_path, chart_ref }, options)
    t.equal(result.stdout?.trim() ?? result.msg, stdout.trim(), chart_ref)
  }
  lacks(t, argv(), '87654321')
  const output_dir = folderWith()
  await call('helm_template', { ...args, chart_ref: 'chart', output_dir }, options)
  t.strictSame(fs.readdirSync(`${output_dir}/paint/templates`), ['dump.yaml', 'uses.yaml'])
})

t.test('a release that helm installed with --set is no change, and one that differs converges', async t => {
  const space = await newNamespace()
  await helm(['install', 'paint', 'chart', '-n', space.name, ...flags], { cwd })
  const release = { ...args, namespace: space.name, chart_ref: 'chart' }
  matches(t, await call('helm', release, options), { changed: false, msg: undefined })
  await converges(t, 'helm', { ...release, set_values: [...args.set_values, { value: 'replicas=2' }] }, options)
  t.strictSame((await space.get('configmaps', 'uses')).data, { pin: btoa('87654321'), single: 'false', text: '2' })
})
