import t from 'tap'
import { deterministicTemplates } from '../../../src/families/chart/deterministic-templates.js'

const HELPERS = `{{- define "name" }}{{ .Release.Name }}{{ end }}
{{- define "password" }}{{ randAlphaNum 10 }}{{ end }}
{{- define "login" }}{{ include "password" . }}{{ end }}`

function isDeterministic(text, values = {}) {
  const files = { 'templates/a.yaml': text, 'templates/_helpers.tpl': HELPERS, 'templates/key.yaml': '{{ uuidv4 }}' }
  const content = Object.entries(files).map(([name, each]) => [name, Buffer.from(each)])
  return deterministicTemplates(content, values)('chart/templates/a.yaml')
}

t.test('a template that only the chart and its values decide', async t => {
  for (const text of [
    'now: {{ .Values.now }} {{ $lookup := 1 }}',
    '{{ include "name" . }}',
    '{{/* lookup */}}{{ "now" }}',
    '{{ keys .Values.map | sortAlpha }}',
    '{{ tpl .Values.text . }}',
  ])
    t.equal(isDeterministic(text, { text: '{{ .Release.Name }}' }), true, text)
})

t.test('a template that may come out otherwise', async t => {
  for (const text of [
    '{{ now | date "2006" }}',
    '{{ (lookup "v1" "Secret" "a" "b").data }}',
    '{{ .Release.IsUpgrade }}',
    '{{ keys .Values.map }}',
    '{{ include "login" . }}',
    '{{ include (print $.Template.BasePath "/key.yaml") . | sha256sum }}',
    '{{ tpl .Values.text . }}',
  ])
    t.equal(isDeterministic(text, { text: '{{ genCA "a" 1 }}' }), false, text)
})
