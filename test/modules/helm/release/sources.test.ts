import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { contains } from '../../../support/assertions.js'
import { storedBy } from '../../../support/cluster.js'
import { folderWith } from '../../../support/command.js'
import { chartFiles, helmBinary, newHelmHome } from '../../../support/helm.js'
import { configMap } from '../../../support/objects.js'
import { newRelease, stepsOf, yamlOf } from '../../../support/release.js'

const env = { ...newHelmHome(), PATH: `${path.dirname(helmBinary)}:${process.env.PATH}` }
const [web, data] = ['web', 'data'].map(name => yamlOf([configMap(name)]))

async function installed(files, engine = 'plain') {
  const { to } = await newRelease()
  const src = path.join(folderWith(files), engine === 'helm' ? 'chart' : '')
  const at = name => path.join(src, name)
  const run = (more = {}) => to('present', { src, engine, ...more }, { env })
  const move = (from, into) => {
    fs.mkdirSync(path.dirname(at(into)), { recursive: true })
    fs.renameSync(at(from), at(into))
  }
  const refuses = async (t, msg) => {
    const { result, writes } = await storedBy(run)
    t.strictSame([result.failed, result.changed, writes], [true, false, []])
    contains(t, result.msg, msg)
  }
  await run()
  return { at, run, move, refuses }
}

t.test('a link to nothing fails the task, unless it is hidden', async t => {
  const { at, run, refuses } = await installed({ 'web.yml': web, 'db/data.yml': data })
  for (const link of ['more.yml', 'db/more.yml', 'folder']) {
    fs.symlinkSync('nowhere', at(link))
    await refuses(t, `${link} is a link to nowhere`)
    fs.rmSync(at(link))
  }
  fs.symlinkSync('editor.lock', at('.#web.yml'))
  t.strictSame(stepsOf(await run()), [])
})

t.test('a manifest under a name that is skipped is not taken for removed', async t => {
  const { at, run, move, refuses } = await installed({ 'web.yml': web, 'data.yml': data, 'README.md': data })
  for (const name of ['data.yml.j2', 'data.ymll', 'data', '_data.yml', '.data.yml', '.old/data.yml', 'db/other.txt']) {
    move('data.yml', name)
    await refuses(t, `${name} is skipped for its name, but ConfigMap data`)
    move(name, 'data.yml')
  }
  fs.rmSync(at('data.yml'))
  t.strictSame(stepsOf(await run()), ['prune ConfigMap data'])
})

t.test("a manifest that moves out to a skipped file counts, and an editor's backup does not", async t => {
  const { at, run, refuses } = await installed({ 'all.yml': web + data, 'all.yml~': web + data })
  fs.writeFileSync(at('all.yml'), web)
  fs.writeFileSync(at('db.yml.j2'), data)
  await refuses(t, 'db.yml.j2 is skipped')
  fs.rmSync(at('db.yml.j2'))
  t.strictSame(stepsOf(await run()), ['prune ConfigMap data'])
})

t.test('values may turn off what a template includes', async t => {
  const all = `${web}{% if db | default(true) %}{% include 'db.inc' %}{% endif %}`
  const { run } = await installed({ 'all.yml': all, 'db.inc': data }, 'jinja')
  t.strictSame(stepsOf(await run({ values: { db: false } })), ['prune ConfigMap data'])
})

t.test("a chart's template that helm skips is not taken for removed", async t => {
  const optional = `{{ if not .Values.off }}\n${data}{{ end }}`
  const files = { ...chartFiles({ 'web.yaml': web, 'data.yaml': optional }), 'chart/.helmignore': '*.bak\n' }
  const { at, run, move, refuses } = await installed({ ...files, 'chart/examples/sample.yaml': web }, 'helm')
  for (const name of [
    'templates/_data.yaml',
    'templates/.data.yaml',
    'templates/data.yaml.bak',
    'template/data.yaml',
  ]) {
    move('templates/data.yaml', name)
    await refuses(t, `${name} is skipped`)
    move(name, 'templates/data.yaml')
  }
  fs.symlinkSync('nowhere', at('templates/more.yaml'))
  await refuses(t, 'more.yaml')
  fs.rmSync(at('templates/more.yaml'))
  t.strictSame(stepsOf(await run({ values: { off: true } })), ['prune ConfigMap data'])
})
