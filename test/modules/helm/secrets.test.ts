import t from 'tap'
import { contains, including, lacks, matches } from '../../support/assertions.js'
import { call, newNamespace } from '../../support/cluster.js'
import { folderWith } from '../../support/command.js'
import { chartFiles, configMap, newHelmHome } from '../../support/helm.js'

// As api_key it is marked as secret, just as a vault's value is.
const secret = 'canary<&>"canary'
const quoting = '{{ fail (print "bad: " .Values.word " " (quote .Values.word) " " (toJson .Values.word)) }}'
const cwd = folderWith({
  ...chartFiles({ 'a.yaml': quoting }, { folder: 'failing' }),
  ...chartFiles({ 'a.yaml': configMap('{{ quote .Values.word }}', 'a: b') }, { folder: 'refused' }),
  ...chartFiles({ 'a.yaml': configMap('a', 'a: {{ quote .Values.word }}') }, { folder: 'working' }),
})
const options = { cwd, env: newHelmHome() }
await call('helm_repository', { name: 'none', state: 'absent', api_key: secret }, options)

const { name: namespace } = await newNamespace()
const values = { word: secret }
for (const [title, [module, args, check]] of Object.entries({
  'a template': ['helm_template', { chart_ref: 'failing' }],
  'a dry run': ['helm', { chart_ref: 'failing', name: 'a', namespace }, true],
  'the server': ['helm', { chart_ref: 'refused', name: 'b', namespace }],
  'a release': ['release', { src: 'failing', engine: 'helm', name: 'c', namespace }],
  'a flag': ['helm_template', { chart_ref: 'working', show_only: [secret] }],
}))
  t.test(`helm's messages about ${title} are masked`, async t => {
    const { failed, msg, stdout, stderr, command } = await call(module, { ...args, values }, { ...options, check })
    matches(t, { failed, msg }, { failed: true, msg: including('********') })
    lacks(t, [msg, stdout, stderr, command].join('\n'), 'canary')
  })

t.test('what a chart renders is left whole, for the next task', async t => {
  const { stdout } = await call('helm_template', { chart_ref: 'working', values }, options)
  contains(t, stdout, JSON.stringify(secret))
})
