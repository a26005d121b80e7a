import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import t from 'tap'
import { registry } from '../../modules/index.js'
import { collectionFiles } from '../../src/collection/contents.js'
import { shim } from '../../src/collection/shim.js'
import { Registry } from '../../src/module/registry.js'
import { readManifests } from '../../src/yaml/manifest.js'
import { realAnsible, skip } from '../support/ansible.js'
import { contains, lacks, matches } from '../support/assertions.js'
import { kubeconfig, newNamespace } from '../support/cluster.js'
import { cleanEnv, folderWith, recapOf, trueup } from '../support/command.js'
import { configMap, secret, template } from '../support/objects.js'

const AWKWARD = `it's a "$(b)" \`é\` \\`
const INSIDE = 'ansible_collections/trueup/modules'
const dest = path.join(folderWith(), AWKWARD)
const { stdout: folder } = await trueup(['collection', '--dest', dest])
const names = registry.entries
  .filter(each => each.aliases.includes(`trueup.modules.${each.name}`))
  .map(each => each.name)
const snapshot = root =>
  fs.readdirSync(root, { recursive: true }).map(name => [name, fs.statSync(path.join(root, name)).mtimeMs])

t.test('each module has a shim and a page', async t => {
  t.equal(folder, path.join(dest, INSIDE))
  t.strictSame(
    fs.readdirSync(`${folder}/plugins/modules`).sort(),
    names.flatMap(name => [`${name}.sh`, `${name}.yml`]).sort(),
  )
  for (const name of names) {
    const [page] = readManifests(fs.readFileSync(`${folder}/plugins/modules/${name}.yml`, 'utf8'), name)
    t.strictSame(
      Object.keys(page.DOCUMENTATION.options).sort(),
      Object.keys((await registry.load(name)).arguments).sort(),
    )
    contains(t, page.EXAMPLES, `trueup.modules.${name}:`)
  }
})

t.test('a new entry of the registry needs no more work', async t => {
  const entry = (name, aliases) => ({ name, aliases, load: () => registry.load('ping') })
  const later = new Registry([entry('gcp_x', ['trueup.modules.gcp_old', 'trueup.modules.gcp_x']), entry('other', [])])
  const files = await collectionFiles(later, { node: 'node', script: 'trueup.js', version: '1.0.0' })
  t.strictSame([...files.keys()].slice(3), ['plugins/modules/gcp_x.sh', 'plugins/modules/gcp_x.yml'])
  matches(t, readManifests(files.get('meta/runtime.yml'), 'runtime')[0], {
    action_groups: { gcp: ['gcp_x'] },
    plugin_routing: { modules: { gcp_old: { redirect: 'trueup.modules.gcp_x' } } },
  })
})

t.test('a rerun touches only what is out of date, and only its own files', async t => {
  const root = folderWith({
    [`${INSIDE}/.trueup-files`]: 'plugins/modules/gone.sh\r\nREADME.md\r\n../../../outside\r\n',
    [`${INSIDE}/plugins/modules/gone.sh`]: '',
    [`${INSIDE}/plugins/modules/mine.py`]: '',
    [`${INSIDE}/README.md`]: 'old',
    outside: '',
  })
  matches(t, await trueup(['collection', '--dest', root]), { exitCode: 0 })
  const exists = name => fs.existsSync(path.join(root, INSIDE, name))
  t.strictSame(['plugins/modules/gone.sh', 'plugins/modules/mine.py', '../../../outside'].map(exists), [
    false,
    true,
    true,
  ])
  matches(t, fs.readFileSync(`${root}/${INSIDE}/README.md`, 'utf8'), /^# trueup.modules/)
  const before = snapshot(root)
  matches(t, await trueup(['collection', '--dest', `${root}/ansible_collections/`]), { exitCode: 0 })
  t.strictSame(snapshot(root), before)
})

t.test('what it did not write is refused, and left as it is', async t => {
  for (const [files, stderr] of [
    [{ [`${INSIDE}/notes`]: '' }, /exists, and trueup did not write it/],
    [{ [INSIDE]: '' }, /exists, and trueup did not write it/],
    [{ [`${INSIDE}/.trueup-files`]: '', [`${INSIDE}/README.md`]: '' }, /did not write .*README.md/],
    [{ ansible_collections: '' }, /Cannot create .*ansible_collections: file already exists/],
  ]) {
    const root = folderWith(files)
    const before = snapshot(root)
    matches(t, await trueup(['collection', '--dest', root]), { exitCode: 1, stderr })
    t.strictSame(snapshot(root), before)
  }
  matches(t, await trueup(['collection', '--dest', '']), { failed: true, stderr: /dest/ })
})

t.test("a shim takes trueup's path as text, then tries PATH, then fails in JSON", async t => {
  const root = folderWith({
    [AWKWARD]: 'console.log(process.argv.slice(2).join("|"))',
    'bin/trueup': '#!/bin/sh\necho $2',
  })
  const run = async (script, PATH) => {
    const file = path.join(folderWith({ shim: shim('k8s', { node: process.execPath, script }) }), 'shim')
    return (await execa(file, [AWKWARD], { env: { PATH }, extendEnv: false, reject: false })).stdout
  }
  t.equal(await run(path.join(root, AWKWARD), root), `module|k8s|${AWKWARD}`)
  t.equal(await run(`${root}/moved`, `${root}/bin`), 'k8s')
  matches(t, JSON.parse(await run(`${root}/moved`, root)), { failed: true, msg: /trueup collection/ })
})

t.test('called as Ansible calls it, a shim checks, runs and runs again', async t => {
  const ns = await newNamespace()
  const run = async (settings = {}) => {
    const args = { kubeconfig, namespace: ns.name, content: template([configMap('c')]), _ansible_version: '2.20.3' }
    const cwd = folderWith({ args: JSON.stringify({ ...args, _ansible_diff: true, ...settings }) })
    const options = { env: cleanEnv, extendEnv: false }
    return JSON.parse(
      (await execa('/bin/sh', [`${folder}/plugins/modules/oc_process.sh`, `${cwd}/args`], options)).stdout,
    )
  }
  matches(t, await run({ _ansible_check_mode: true }), { changed: true, diff: [{ after: { kind: 'ConfigMap' } }] })
  t.equal(await ns.get('configmaps', 'c'), undefined)
  matches(t, await run({ _ansible_no_log: true }), { changed: true, diff: undefined })
  matches(t, await run(), { changed: false, results: undefined, ansible_module_results: { returncode: 0 } })
})

const ansible = (program, args, cwd) =>
  realAnsible(program, args, { cwd, env: { ANSIBLE_COLLECTIONS_PATH: dest }, reject: false })

t.test('ansible-doc shows every page', { skip }, async t => {
  const { stdout, stderr } = await ansible(
    'ansible-doc',
    names.map(name => `trueup.modules.${name}`),
  )
  t.equal(stderr, '')
  t.equal(stdout.match(/^> .*TRUEUP\.MODULES\./gim).length, names.length)
})

t.test('ansible-playbook checks, runs and runs again', { skip }, async t => {
  const ns = await newNamespace()
  const defaults = { kubeconfig, namespace: ns.name }
  const tasks = [
    { 'trueup.modules.k8s': { definition: configMap('quiet', { word: 'unspoken' }) }, no_log: true },
    { 'trueup.modules.oc_process': { content: template([configMap('c'), secret('s', { word: 'unspoken' })]) } },
  ]
  const module_defaults = { 'group/trueup.modules.k8s': defaults, 'group/trueup.modules.oc': defaults }
  const play = { hosts: 'localhost', connection: 'local', gather_facts: false, module_defaults, tasks }
  const cwd = folderWith({ 'play.yml': JSON.stringify([play]) })
  const run = async (...flags) =>
    (await ansible('ansible-playbook', ['-i', 'localhost,', 'play.yml', '--diff', ...flags], cwd)).all

  const check = await run('--check')
  t.strictSame(
    [recapOf(check), await ns.get('configmaps', 'c')],
    [{ localhost: { ok: 2, changed: 2 } }, undefined],
    check,
  )
  matches(t, check, /^\+.*colour.*red/m)
  const [first, second] = [await run(), await run()]
  t.strictSame([first, second].map(recapOf), [{ localhost: { ok: 2, changed: 2 } }, { localhost: { ok: 2 } }])
  lacks(t, check + first + second, /unspoken|dW5zcG9rZW4|WARNING/)
  t.strictSame(recapOf((await trueup(['play', 'play.yml'], { cwd })).stdout), { localhost: { ok: 2 } })
})
