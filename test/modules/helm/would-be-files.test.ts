import t from 'tap'
import { kubeconfig, newNamespace } from '../../support/cluster.js'
import { onLocalhost, play } from '../../support/command.js'
import { chartFiles, configMap, newHelmHome } from '../../support/helm.js'

t.test('a checked play reads the manifests and values that its earlier tasks would write', async t => {
  const { name: namespace } = await newNamespace()
  const files = {
    ...chartFiles({ 'a.yaml': configMap('{{ .Release.Name }}', 'v: {{ .Values.v }}') }),
    'map.j2': configMap('{{ item | basename | splitext | first }}', 'v: new'),
    'old/stale.yml': configMap('stale', 'v: old'),
  }
  const tasks = onLocalhost(`
- file: {path: made, state: directory}
- {template: {src: map.j2, dest: "{{ item }}"}, loop: [lone.yml, old/stale.yml, old/added.yml, made/owned.yml]}
- copy: {content: "v: new", dest: values.yml}
- helm_template: {chart_ref: chart, name: rendered, values_files: [values.yml], output_dir: out}
- {k8s: {src: "{{ item }}", namespace: ${namespace}}, loop: [lone.yml, old, out/paint/templates]}
- helm: {name: charted, namespace: ${namespace}, chart_ref: chart, values_files: [values.yml]}
- release: {name: plain, namespace: ${namespace}, src: made}
- release: {name: engined, namespace: ${namespace}, src: chart, engine: helm, values_files: [values.yml]}
- {k8s_info: {kind: ConfigMap, namespace: ${namespace}}, register: found}
- vars: {fresh: "{{ found.resources | selectattr('data.v', 'defined') | selectattr('data.v', '==', 'new') }}"}
  assert:
    that: fresh | map(attribute='metadata.name') | sort | join(' ') == 'added charted engined lone owned rendered stale'`)
  for (const args of [['--check'], []]) {
    const { recap, stdout } = await play(tasks, { files, args, env: { ...newHelmHome(), KUBECONFIG: kubeconfig } })
    t.strictSame(recap, { localhost: { ok: 10, changed: 8 } }, `run ${args.join()}`, { stdout })
  }
})
