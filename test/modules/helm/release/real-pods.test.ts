import t from 'tap'
import { matches } from '../../../support/assertions.js'
import { folderWith } from '../../../support/command.js'
import { container, startRealNode } from '../../../support/servers/real-node.js'

const { skip, call } = await startRealNode()

const hook = (kind, name, annotations, spec) => ({
  apiVersion: kind === 'Job' ? 'batch/v1' : 'v1',
  kind,
  metadata: { name, annotations },
  spec,
})
const pod = script => ({
  restartPolicy: 'Never',
  containers: [container('main', script, { envFrom: [{ secretRef: { name: 'login' } }] })],
})

function releaseWith(script) {
  const objects = [
    { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, stringData: { PASSWORD: 'open-sesame' } },
    hook(
      'Job',
      'migrate',
      {
        'helm.sh/hook': 'post-install',
        'helm.sh/hook-delete-policy': 'hook-failed',
        'helm.sh/hook-output-log-policy': 'hook-succeeded',
      },
      { backoffLimit: 0, template: { spec: pod(script) } },
    ),
    hook('Pod', 'probe', { 'helm.sh/hook': 'test' }, pod('echo all is well')),
  ]
  return { name: 'app', namespace: 'default', timeout: 120, src: folderWith({ 'all.json': JSON.stringify(objects) }) }
}

t.test("hooks run on real pods, and their logs are reported less the release's Secrets", { skip }, async t => {
  const failure = await call('release', releaseWith('echo "cannot log in with $PASSWORD" >&2; exit 3'))
  matches(t, failure, { failed: true, msg: /Log of migrate-\w+, container main:\ncannot log in with \*{8}$/ })
  const retry = await call('release', releaseWith('echo migrated $((1 + 1)) tables'))
  matches(t, retry, { status: 'deployed', plan: [{ event: 'post-install', logs: /migrated 2 tables$/ }] })
  matches(t, await call('release', { name: 'app', namespace: 'default', state: 'tested' }), {
    plan: [{ logs: /all is well$/ }],
  })
})
