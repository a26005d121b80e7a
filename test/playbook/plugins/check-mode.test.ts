import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { programFolder } from '../../../src/sandbox/folders.js'
import { ansibleEnv, skip } from '../../support/ansible.js'
import { contains, matches } from '../../support/assertions.js'
import { api, newNamespace, relay, storedBy, uniqueName } from '../../support/cluster.js'
import { folderWith, onLocalhost, recapOf } from '../../support/command.js'
import { crd } from '../../support/objects.js'
import { runHere } from '../../support/project.js'

/** It runs the Python that it is given, and never looks at check mode. */
const ACTION = `
import subprocess, time
from ansible.plugins.action import ActionBase
from kubernetes import client, config, dynamic, stream, watch

def ensure(api, body, namespace=None):
    kind = dynamic.DynamicClient(api).resources.get(api_version=body["apiVersion"], kind=body["kind"])
    try:
        kind.create(body=body, namespace=namespace)
    except dynamic.exceptions.ConflictError:
        return {"changed": False}
    return {"changed": True}

def at(host):
    settings = client.Configuration(host=host, api_key={"authorization": "Bearer any"})
    return client.ApiClient(settings)

def paint(name):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}

def run(args, **options):
    return {"changed": subprocess.run(args, capture_output=True, **options).returncode == 0}

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        config.load_kube_config()
        scope = {**globals(), **self._task.args, "usual": client.ApiClient(), "core": client.CoreV1Api()}
        exec(self._task.args["code"], scope)
        return scope.get("result", {})
`

const MODULE = `
from ansible.module_utils.basic import AnsibleModule
from kubernetes import client, config
module = AnsibleModule({"space": {}}, supports_check_mode=True)
config.load_kube_config()
core, space = client.CoreV1Api(), module.params["space"]
is_new = not core.list_namespaced_config_map(space, field_selector="metadata.name=by-module").items
if is_new:
    core.create_namespaced_config_map(space, {"metadata": {"name": "by-module"}})
module.exit_json(changed=is_new)
`

const LOOKUP = `
from ansible.plugins.lookup import LookupBase
from kubernetes import client, config
class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        config.load_kube_config()
        names = [each.metadata.name for each in client.CoreV1Api().list_namespaced_config_map(terms[0]).items]
        return sorted(name for name in names if name.startswith("by-"))
`

const EDITOR = `
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({"path": {}}, supports_check_mode=True).exit_json(changed=True)
`

const files = {
  'action_plugins/careless.py': ACTION,
  'library/careless_module.py': MODULE,
  'library/editor.py': EDITOR,
  'lookup_plugins/names_in.py': LOOKUP,
}

const run = (tasks, { check = false, env = {} } = {}) =>
  runHere(onLocalhost(tasks), {
    files,
    check,
    env: {
      ...ansibleEnv,
      PATH: `${ansibleEnv.PATH}:${programFolder(process.env)}`,
      KUBECONFIG: relay.kubeconfig,
      ...env,
    },
  })

t.test('plugins that ignore check mode: check, run, run again', { skip }, async t => {
  const [space, group, TMPDIR] = [uniqueName(), `${uniqueName()}.example.com`, folderWith()]
  const tasks = `
    - careless: {code: 'result = ensure(usual, body)', body: {apiVersion: v1, kind: Namespace, metadata: {name: ${space}}}}
      register: first
    - careless: {code: 'result = ensure(usual, body)', body: ${JSON.stringify(crd(group))}}
    - careless: {code: 'result = ensure(usual, body, "${space}")', body: {apiVersion: ${group}/v1, kind: Kettle, metadata: {name: tea}}}
    - careless: {code: 'result = ensure(at("${relay.url}"), paint("by-host"), "${space}")'}
    - careless: {code: 'result = ensure(config.new_client_from_config("${relay.kubeconfig}"), paint("by-file"), "${space}")'}
    - careless: {code: 'result = run("kubectl --kubeconfig ${relay.kubeconfig} -n ${space} create cm by-flag".split())'}
    - careless: {code: 'result = run("KUBECONFIG=${relay.kubeconfig} kubectl -n ${space} create cm by-shell", shell=True)'}
    - careless_module: {space: ${space}}
    - k8s_info: {api_version: ${group}/v1, kind: Kettle, namespace: ${space}}
      register: kettles
    - assert:
        that:
          - kettles.resources | length == 1
          - query('names_in', '${space}') == ['by-file', 'by-flag', 'by-host', 'by-module', 'by-shell']
          - first.forecast | default('none') == ('estimated' if ansible_check_mode else 'none')`
  const env = { TMPDIR, HOME: folderWith() }
  const { result: check, writes } = await storedBy(() => run(tasks, { check: true, env }))
  t.strictSame([recapOf(check.output).localhost, writes], [{ ok: 10, changed: 8 }, []], 'check stores nothing', {
    output: check.output,
  })
  t.equal(await api('GET', `/api/v1/namespaces/${space}`), undefined)
  t.strictSame(fs.readdirSync(TMPDIR), [], 'no cache keeps the would-be kind')
  t.strictSame(recapOf((await run(tasks, { env })).output).localhost, { ok: 10, changed: 8 })
  t.strictSame(recapOf((await run(tasks, { env })).output).localhost, { ok: 10 })
})

t.test('what check mode cannot know of a plugin ends the task, and not the check', { skip }, async t => {
  const [{ name: space }, file] = [await newNamespace(), path.join(folderWith({ old: '' }), 'old')]
  const unknowable = [
    `while not core.list_namespaced_pod("${space}").items: time.sleep(600)`,
    `list(watch.Watch().stream(core.list_namespaced_pod, "${space}"))`,
    `stream.stream(client.CoreV1Api(at("${relay.url}")).connect_get_namespaced_pod_exec, "web", "${space}", command="ls")`,
    `run("kubectl --server ${relay.url} -n ${space} create cm by-server".split())`,
  ]
  const tasks = `
    - careless: {code: 'result = ensure(usual, paint("first"), "${space}"); time.sleep(600)'}
    - careless: {code: "{{ item }}"}
      loop: ${JSON.stringify(unknowable)}
      register: waits
    - editor: {path: ${file}}
    - slurp: {src: ${file}}
      register: edited
    - debug:
        msg: "grades {{ (waits.results + [edited]) | map(attribute='forecast') | join(' ') }}."
    - careless: {code: 'ensure(usual, paint("Not_Valid"), "${space}")'}`
  const env = { HTTPS_PROXY: 'http://127.0.0.1:1', HOME: folderWith() }
  const { result, writes } = await storedBy(() => run(tasks, { check: true, env }))
  t.strictSame(writes, [])
  contains(t, result.output, 'grades unknown unknown unknown unknown unknown.')
  matches(t, result.output, /fatal: .*is invalid/)
  t.equal(recapOf(result.output).localhost.failed, 1)
})
