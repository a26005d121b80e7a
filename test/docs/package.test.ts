// What `npm pack` ships, laid out as an install would, with only the dependencies that it declares.
import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import t from 'tap'
import { matches } from '../support/assertions.js'
import { relay, uniqueName } from '../support/cluster.js'
import { cleanEnv, folderWith, recapOf, root } from '../support/command.js'
import { blocksOf, read, tsc } from '../support/docs.js'

const manifest = JSON.parse(read('package.json'))

// npm 10 runs `prepare` even with --ignore-scripts, and that would rebuild dist/ under the other tests.
const source = folderWith({ 'package.json': JSON.stringify({ ...manifest, scripts: {} }) })
for (const name of [...manifest.files, 'README.md', 'LICENSE', '.gitignore'])
  fs.cpSync(`${root}/${name}`, `${source}/${name}`, { recursive: true })
await execa('npm', ['pack', '--offline', '--cache', folderWith()], { cwd: source })

const app = folderWith({ 'package.json': '{"type": "module"}' })
const installed = `${app}/node_modules/trueup`
fs.mkdirSync(installed, { recursive: true })
await execa('tar', ['-xf', `${source}/trueup-${manifest.version}.tgz`, '--strip-components=1'], { cwd: installed })
for (const name of Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })) {
  fs.mkdirSync(path.dirname(`${app}/node_modules/${name}`), { recursive: true })
  fs.symlinkSync(`${root}/node_modules/${name}`, `${app}/node_modules/${name}`)
}

const options = { cwd: app, env: { ...cleanEnv, KUBECONFIG: relay.kubeconfig }, extendEnv: false, reject: false }

t.test('it has its entry points, its licences and every Python file', async t => {
  const python = fs.readdirSync(`${root}/src`, { recursive: true }).filter(file => file.endsWith('.py'))
  const placeOf = file => `dist/${file.includes('/worker/') ? 'worker/' : ''}${path.basename(file)}`
  const wanted = [manifest.bin.trueup, manifest.types, ...Object.values(manifest.exports['.'])]
  wanted.push('LICENSE', 'dist/THIRD-PARTY-NOTICES.txt', ...python.map(placeOf))
  t.strictSame(
    wanted.filter(file => !fs.existsSync(path.join(installed, file))),
    [],
  )
})

t.test('its command runs the quickstart', async t => {
  const args = ['play', `${installed}/playbooks/quickstart.yml`, '-e', `project=${uniqueName()}`]
  const { stdout, stderr } = await execa(path.join(installed, manifest.bin.trueup), args, options)
  t.strictSame([recapOf(stdout), stderr], [{ localhost: { ok: 4, changed: 2 } }, ''])
})

t.test("the API's example type-checks, and prints what its page says", async t => {
  const [program] = blocksOf('docs/api.md', 'ts')
  fs.writeFileSync(`${app}/main.ts`, program.replaceAll('shop', uniqueName()))
  fs.writeFileSync(`${app}/wrong.ts`, program.replace('name.toLowerCase()', 'name.toFixed()'))
  const flags = ['--strict', '--module', 'nodenext', '--target', 'es2022']
  const { all: faults } = await tsc([...flags, 'main.ts', 'wrong.ts'], app)
  matches(t, faults, /^wrong\.ts.*'toFixed' does not exist on type 'string'.*$/, 'the planted fault is the only one')
  const { stdout, stderr } = await execa(process.execPath, ['main.js'], options)
  t.strictSame([`${stdout}\n`, stderr], [blocksOf('docs/api.md', 'text')[0], ''])
})
