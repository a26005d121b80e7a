import t from 'tap'
import { matches } from '../../support/assertions.js'
import { eventually, onLocalhost, play } from '../../support/command.js'
import { IMAGE, container, startRealNode } from '../../support/servers/real-node.js'

const { skip, env, api, call, runPod, shell } = await startRealNode()
const exec = (command, more, options) =>
  call('k8s_exec', { namespace: 'default', pod: 'pair', command, ...more }, options)
const log = (args, options) => call('k8s_log', { namespace: 'default', ...args }, options)
const JOBS = '/apis/batch/v1/namespaces/default/jobs'

if (!skip) {
  const named = name => container(name, `echo ${name}; sleep 1000`, { env: [{ name: 'WHO', value: name }] })
  const once = container(
    'main',
    'if [ -e /v/ran ]; then echo second; sleep 1000; fi; touch /v/ran; echo first; exit 1',
    { volumeMounts: [{ name: 'v', mountPath: '/v' }] },
  )
  const spec = { restartPolicy: 'Never', containers: [container('main', 'seq 3; echo é')] }
  await api('POST', JOBS, { metadata: { name: 'count' }, spec: { template: { spec } } })
  await Promise.all([
    runPod('pair', { containers: [named('zed'), named('abe')] }),
    runPod(
      'restarted',
      { containers: [once], volumes: [{ name: 'v' }] },
      status => status.containerStatuses?.[0].restartCount,
    ),
    runPod('stuck', { containers: [container('main', '', { image: 'absent:1' })] }, status => status.containerStatuses),
    eventually(async () => (await api('GET', `${JOBS}/count`)).status.succeeded),
  ])
}

t.test('k8s_exec gives output and status as they were', { skip }, async t => {
  t.strictSame(await exec(String.raw`printf 'a\nb\n'`), {
    changed: true,
    rc: 0,
    return_code: 0,
    stdout: 'a\nb\n',
    stdout_lines: ['a', 'b'],
    stderr: '',
    stderr_lines: [],
  })
  matches(t, await exec(`sh -c 'printf oops >&2; exit 3'`), {
    failed: true,
    changed: true,
    rc: 3,
    return_code: 3,
    stderr: 'oops',
  })
  matches(t, await exec('false'), { failed: true, rc: 1, stderr: '' })
})

t.test('k8s_exec runs no shell, in the first container or the named one', { skip }, async t => {
  t.equal((await exec(`echo $WHO; * "a  b" --namespace=x`)).stdout, '$WHO; * a  b --namespace=x\n')
  t.equal((await exec(`sh -c 'echo $WHO'`)).stdout, 'zed\n')
  t.equal((await exec(`sh -c 'echo $WHO'`, { container: 'abe' })).stdout, 'abe\n')
})

t.test('k8s_exec runs nothing in check mode', { skip }, async t => {
  matches(t, await exec('touch /tmp/ran', {}, { check: true }), { skipped: true, changed: false, rc: 0, stdout: '' })
  t.equal(await shell('pair', 'ls /tmp'), '')
})

t.test('a command that could not be run has no status and changes nothing', { skip }, async t => {
  for (const [command, more, reason] of [
    ['true', { pod: 'nobody' }, /Pod default\/nobody not found/],
    ['true', { pod: '--help' }, /not found/],
    ['true', { container: 'other' }, /container other is not valid/],
    ['true', { pod: 'stuck' }, /container not found/],
    ['no-such-program', {}, /executable file not found/],
    [`echo 'a`, {}, /No closing quotation/],
    ['echo \0', {}, /NUL/],
    [' ', {}, /no command given/],
  ]) {
    const result = await exec(command, more)
    matches(t, result.msg, /^Failed to execute on pod /)
    matches(t, result.msg, reason)
    t.strictSame([result.failed, result.changed, result.rc], [true, false, undefined])
  }
})

t.test('k8s_log finds the pod by name, label or owner', { skip }, async t => {
  const job = { api_version: 'batch/v1', kind: 'Job', name: 'count' }
  t.strictSame(await log(job), { changed: false, log: '1\n2\n3\né\n', log_lines: ['1', '2', '3', 'é', ''] })
  t.equal((await log({ ...job, tail_lines: 2, since_seconds: 3600 }, { check: true })).log, '3\né\n')
  t.equal((await log({ label_selectors: ['job-name=count'], tail_lines: 0 })).log, '1\n2\n3\né\n')
  t.equal((await log({ name: 'pair', container: 'zed', namespace: null })).log, 'zed\n')
  t.equal((await log({ name: 'pair', all_containers: true })).log, 'abe\nzed\n')
  t.equal((await log({ name: 'restarted', previous: true })).log, 'first\n')
})

t.test('k8s_log says why there is no log', { skip }, async t => {
  for (const [args, reason] of [
    [{ name: 'nobody' }, /^Pod default\/nobody not found\.$/],
    [{ api_version: 'apps/v1', kind: 'Deployment', name: 'web' }, /^Deployment default\/web not found/],
    [{ name: 'pair' }, /^Unable to retrieve log .* container name must be specified/],
    [{ name: 'stuck' }, /waiting to start/],
    [{ name: 'pair', container: 'abe&previous=true' }, /abe&previous=true is not valid/],
    [{ label_selectors: ['a=b'] }, /^No pods in namespace default matched selector a=b$/],
    [{ name: 'pair', label_selectors: ['a=b'] }, /^Only one of/],
    [{ kind: 'ServiceAccount', name: 'default' }, /no Pod selector/],
    [{}, /^name must be provided/],
  ])
    matches(t, await log(args), { failed: true, msg: reason })
})

t.test('a check goes on past a pod that it only forecasts', { skip }, async t => {
  const tasks = `
- k8s: {namespace: default, definition: {kind: Pod, metadata: {name: new}, spec: {containers: [{name: a, image: '${IMAGE}'}]}}}
- k8s_cp: {namespace: default, pod: new, content: a, remote_path: /tmp/a}
- k8s_exec: {namespace: default, pod: new, command: 'true'}
- k8s_log: {namespace: default, name: new}
  register: read
  failed_when: read.log != ''`
  const { recap, output } = await play(onLocalhost(tasks), { args: ['--check'], env })
  t.strictSame(recap.localhost, { ok: 3, changed: 2, skipped: 1 }, { output })
})
