import fs from 'node:fs'
import t from 'tap'
import { registry } from '../../modules/index.js'
import { matches } from '../support/assertions.js'
import { kubeconfig, newNamespace } from '../support/cluster.js'
import { folderWith, onLocalhost, play, trueup } from '../support/command.js'
import { configMap } from '../support/objects.js'

t.test('trueup module prints exactly one JSON object, whatever goes wrong', async t => {
  for (const [args, input, msg] of [
    [['k8s'], '{"kind": }', /^stdin:1:10: Invalid JSON/],
    [['k8s'], '[]', /must be a JSON object/],
    [['k8s'], '', /'kind' option is required/],
    [['k9s'], '{}', /Did you mean 'k8s'/],
    [['set_fact'], '{}', /runs only in a playbook/],
    [['k8s', 'nowhere.json'], '', /Cannot read nowhere.json: no such file/],
    [['k8s', '--chekc'], '{}', /Unknown argument/],
    [[], '', /Not enough/],
  ]) {
    const { stdout, stderr, exitCode } = await trueup(['module', ...args], { input })
    matches(t, JSON.parse(stdout), { failed: true, changed: false, msg })
    t.strictSame([exitCode, stderr], [1, ''])
  }
})

t.test('trueup module checks, runs and runs again, from a file or from standard input', async t => {
  const args = { namespace: (await newNamespace()).name, definition: configMap('c') }
  const cwd = folderWith({ 'args.json': `\ufeff${JSON.stringify(args)}\r\n` })
  const run = async (words, input = '') =>
    JSON.parse((await trueup(['module', 'k8s', ...words], { cwd, input, env: { KUBECONFIG: kubeconfig } })).stdout)
  matches(t, await run(['args.json', '--check', '--diff']), {
    changed: true,
    diff: { after: { kind: 'ConfigMap' } },
    forecast: 'verified',
  })
  matches(t, await run([], `\ufeff${JSON.stringify({ ...args, _ansible_check_mode: true, _ansible_version: '2' })}`), {
    changed: true,
    diff: undefined,
  })
  t.strictSame([(await run(['args.json'])).changed, (await run(['args.json'])).changed], [true, false])
})

t.test('flags may come before the command', async t => {
  const input = JSON.stringify({ path: `${folderWith()}/new`, state: 'directory' })
  for (const flags of [['--check'], ['-C', '--diff']])
    matches(t, JSON.parse((await trueup([...flags, 'module', 'file'], { input })).stdout), { changed: true })
  matches(t, JSON.parse((await trueup(['--chekc', 'module', 'file'], { input })).stdout), { failed: true })
})

t.test('trueup doc lists and describes every module', async t => {
  const { stdout } = await trueup(['doc'])
  for (const { name } of registry.entries) matches(t, stdout, new RegExp(`^${name} +[A-Z]`, 'm'))
  matches(
    t,
    (await trueup(['doc', 'kubernetes.core.k8s'])).stdout,
    /`state` \(present \| absent \| patched; default "present"\)/,
  )
  matches(t, await trueup(['doc', 'oc_proces']), { exitCode: 1, stderr: /Did you mean 'oc_process'/ })
})

t.test('a mistyped command gets a suggestion', async t => {
  matches(t, await trueup(['dco']), { exitCode: 2, stderr: "[ERROR]: Did you mean doc? See 'trueup --help'." })
})

t.test('a flag whose value came out blank does not widen the run', async t => {
  const playbook = onLocalhost('- debug: {msg: plain}\n- {debug: {msg: regardless}, tags: always}')
  const tagged = await play(playbook, { args: ['--tags', ''] })
  t.strictSame([tagged.recap, tagged.output.includes('regardless')], [{ localhost: { ok: 1 } }, true])

  const run = await play(playbook, { args: ['-i', ''], files: { 'deploy.sh': '#!/bin/sh\ntouch ran\n' } })
  matches(t, run, { status: 1, stderr: /--inventory is blank/ })
  t.notOk(fs.existsSync(`${run.cwd}/ran`))
})
