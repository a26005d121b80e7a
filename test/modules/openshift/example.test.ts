import t from 'tap'
import { matches } from '../../support/assertions.js'
import { newNamespace, relay, storedBy, uniqueName } from '../../support/cluster.js'
import { onLocalhost, play, recapOf, root, trueup } from '../../support/command.js'

const env = { KUBECONFIG: relay.kubeconfig }

t.test('the OpenShift example is forecast, runs, and then changes nothing', async t => {
  const project = `project=${uniqueName()}`
  const run = async (...flags) =>
    (await trueup(['play', 'playbooks/openshift-app.yml', '-e', project, ...flags], { cwd: root, env })).stdout
  const { result: check, writes } = await storedBy(() => run('--check', '--diff'))
  t.strictSame(writes, [])
  matches(t, check, /\+ {2}PAYMENT_TOKEN: \(hidden\)/)
  t.strictSame(
    [check, await run(), await run()].map(output => recapOf(output).localhost),
    [{ ok: 6, changed: 5 }, { ok: 6, changed: 5 }, { ok: 6 }],
  )
})

t.test("the built-in module runs, and not the original in a role's library", async t => {
  const ns = await newNamespace()
  const files = { 'roles/lib_openshift/library/oc_configmap.py': '#!/bin/sh\n# WANT_JSON\necho \'{"failed": true}\'' }
  const playbook = onLocalhost(`- oc_configmap: {namespace: ${ns.name}, name: ours}`, 'roles: [lib_openshift]')
  t.strictSame((await play(playbook, { files, env })).recap.localhost, { ok: 1, changed: 1 })
  t.ok(await ns.get('configmaps', 'ours'))
})

t.test('a forecast reads a manifest as an earlier task would have written it', async t => {
  const ns = await newNamespace()
  const playbook = onLocalhost(`
- template: {src: map.j2, dest: "{{ playbook_dir }}/map.yml"}
- oc_obj: {namespace: ${ns.name}, kind: cm, name: map, files: ["{{ playbook_dir }}/map.yml"], delete_after: true}`)
  const map = colour => `{apiVersion: v1, kind: ConfigMap, metadata: {name: map}, data: {colour: ${colour}}}`
  for (const stale of [{}, { 'map.yml': map('stale') }]) {
    const files = { 'map.j2': map('red'), ...stale }
    const { recap, stdout } = await play(playbook, { files, env, args: ['--check', '--diff'] })
    t.strictSame(recap.localhost, { ok: 2, changed: 2 })
    matches(t, stdout, /^\+ {2}colour: red$/m)
  }
})
