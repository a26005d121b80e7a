import fs from 'node:fs'
import { execa } from 'execa'
import t from 'tap'
import { findCli } from '../../../src/kube/login/proxy.js'
import { programFolder } from '../../../src/sandbox/folders.js'
import { contains, matches } from '../../support/assertions.js'
import { call, kubeconfig, newNamespace } from '../../support/cluster.js'
import { bin, cleanEnv, folderWith, trueup } from '../../support/command.js'
import { chartFiles, configMap, helmBinary, newHelmHome } from '../../support/helm.js'
import { serve } from '../../support/servers/web.js'

const kubectl = findCli(`${process.env.PATH}:${programFolder(process.env)}`)
const cwd = folderWith(chartFiles({ 'a.yaml': configMap('a', 'a: b') }))
const { name: namespace } = await newNamespace()
const READ = { kind: 'Namespace', name: 'default' }

/** It stands where localhost:8080 would: $KUBERNETES_MASTER moves the default server of kubectl and helm. */
const fallback = await serve({})
const usual = { KUBECONFIG: kubeconfig, KUBERNETES_MASTER: fallback.url, ...newHelmHome() }
const run = async (module, args, env) =>
  JSON.parse((await trueup(['module', module], { cwd, input: JSON.stringify(args), env: { ...usual, ...env } })).stdout)

t.test("a TMPDIR or a HOME with ':' in it works", async t => {
  const folder = `${folderWith({ 'a:b/.kube/config': fs.readFileSync(kubeconfig, 'utf8') })}/a:b`
  t.equal((await run('k8s_info', READ, { TMPDIR: folder })).resources.length, 1)
  t.equal((await run('k8s_info', READ, { HOME: folder, KUBECONFIG: '' })).resources.length, 1)
  const installed = await run('helm', { name: 'a', namespace, chart_ref: './chart' }, { TMPDIR: folder })
  t.strictSame([installed.failed, installed.changed], [undefined, true])
  t.strictSame(fs.readdirSync(folder), ['.kube'])
  t.strictSame(fallback.requests, [], 'nothing went to the default server')
})

t.test('a program that has lost its kubeconfig fails', async t => {
  const losing = program => `#!/bin/sh\nKUBECONFIG=/nonexistent exec '${program}' "$@"\n`
  const folder = folderWith({ kubectl: losing(kubectl), 'other/helm': losing(helmBinary) })
  const lost = { failed: true, msg: /context.*trueup/ }
  matches(t, await run('k8s_info', READ, { PATH: `${folder}:${process.env.PATH}` }), lost)
  matches(
    t,
    await run('helm', { name: 'b', namespace, chart_ref: './chart', binary_path: `${folder}/other/helm` }),
    lost,
  )
  t.strictSame(fallback.requests, [], 'nothing went to the default server')
})

t.test('a TMPDIR that is missing is named', async t => {
  for (const [module, args] of [
    ['k8s_info', READ],
    ['helm_info', { name: 'a', namespace }],
    ['helm_template', { chart_ref: './chart' }],
    ['command', { cmd: 'true' }],
    ['script', { cmd: '/bin/true' }],
  ])
    matches(t, await run(module, args, { TMPDIR: '/nonexistent' }), {
      failed: true,
      msg: /in \/nonexistent: no such.*TMPDIR/,
    })
})

t.test('a TMPDIR with no room is named, and left empty', async t => {
  const TMPDIR = folderWith()
  const own = folderWith({
    'a.j2': 'text',
    'play.yml':
      '[{hosts: localhost, gather_facts: no, tasks: [{template: {src: a.j2, dest: b, output_encoding: latin-1}}]}]',
  })
  for (const [args, input] of [
    [['module', 'k8s_info'], JSON.stringify(READ)],
    [['module', 'command'], JSON.stringify({ cmd: 'cat', stdin: 'text' })],
    [['play', `${own}/play.yml`], ''],
  ]) {
    const options = { input, env: { ...cleanEnv, ...usual, TMPDIR }, extendEnv: false, reject: false }
    const { stdout } = await execa(
      'sh',
      ['-c', 'ulimit -f 0; exec "$@"', 'sh', process.execPath, bin, ...args],
      options,
    )
    matches(t, stdout, new RegExp(`${TMPDIR}.*Set TMPDIR`))
  }
  t.strictSame(fs.readdirSync(TMPDIR), [])
})

t.test('a kubectl that is too old is refused by name', async t => {
  const folder = folderWith({ kubectl: '#!/bin/sh\necho "Error: unknown flag: --append-server-path" >&2; exit 1' })
  const { msg } = await call('k8s_info', READ, { env: { PATH: `${folder}:${process.env.PATH}` } })
  contains(t, msg, `${folder}/kubectl is too old: trueup needs kubectl 1.23 or oc 4.10`)
})
