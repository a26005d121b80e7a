// Bundles the command into dist/.
import fs from 'node:fs'
import path from 'node:path'
import { parse } from 'acorn'
import { build } from 'esbuild'
import { execa } from 'execa'
import { noticesFor } from './notices.js'

const root = path.join(import.meta.dirname, '..')
const shared = {
  absWorkingDir: root,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
  loader: { '.py': 'copy' },
}

// Each is read from beside the code that runs it. src/python/start.ts takes all that is in worker/.
const pythonFiles = fs
  .readdirSync(path.join(root, 'src'), { recursive: true })
  .filter(file => file.endsWith('.py'))
  .map(file => `src/${file}`)

/** A patch that has stopped matching, after an upgrade or a rename, fails the build. */
function replaced(text, pattern, replacement, name) {
  if (text.search(pattern) < 0) throw new Error(`${name} no longer has ${pattern}. Update or drop its patch.`)
  return text.replace(pattern, replacement)
}

/** Patches the bundled files whose paths match `filter`. There must be one. */
const patch = (filter, pattern, replacement) => ({
  name: 'patch',
  setup(bundler) {
    let isApplied = false
    bundler.onLoad({ filter }, file => {
      isApplied = true
      return { contents: replaced(fs.readFileSync(file.path, 'utf8'), pattern, replacement, file.path) }
    })
    bundler.onEnd(() => {
      if (!isApplied) throw new Error(`No bundled file matches ${filter}. Update or drop its patch.`)
    })
  },
})

/** The same program, in a form that V8 runs faster. */
function tuned(bundle, name) {
  const edits = [
    // esbuild wraps each file in an object keyed by its path. With one key for all, V8 needs one shape and not a thousand.
    [/(__esm|__commonJS)\(\{\s*"[^"]+"\(/g, '$1({setUp('],
    // It also wraps Node's own modules anew for each file that imports them.
    [/__toESM\(require\(("node:[\w/]+")\),1\)/g, '(builtIns[$1]??=$&)'],
    // esbuild leaves those in regular expressions. ASCII takes half the memory, and src/cli/launch.ts need not decode it.
    [/[\u0080-\uffff]/g, char => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`],
  ]
  return edits.reduce((text, edit) => replaced(text, ...edit, name), withoutLeadingSpreads(bundle))
}

/** Node 20 takes five times as long over `{ ...a, b }` as over `{ ...null, ...a, b }`, and gives each a shape of its own. */
function withoutLeadingSpreads(code) {
  const places = []
  const visit = node => {
    const [first, second] = node.type === 'ObjectExpression' ? node.properties : []
    if (second && first.type === 'SpreadElement') places.push(first.start)
    for (const inner of Object.values(node).flat()) if (inner?.type) visit(inner)
  }
  visit(parse(code, { ecmaVersion: 'latest' }))
  return [0, ...places.sort((a, b) => a - b)].map((from, n) => code.slice(from, places[n])).join('...null,')
}

/** The whole command as one function, which src/cli/launch.ts calls. A part is still set up only when it is used. */
async function buildCommand() {
  const outfile = path.join(root, 'dist/command.js')
  const { metafile } = await build({
    ...shared,
    entryPoints: ['src/cli/main.ts'],
    metafile: true,
    outfile,
    bundle: true,
    format: 'cjs',
    minifyWhitespace: true,
    lineLimit: 200,
    mainFields: ['module', 'main'],
    // Large and seldom used, so they would cost every run more than they save.
    external: ['google-auth-library', 'iconv-lite', 'prom-client'],
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'importMetaUrl', 'import.meta.resolve': 'undefined' },
    banner: { js: "(function (require, importMetaUrl, launcherImport) { 'use strict'; const builtIns = {};" },
    footer: { js: '})' },
    plugins: [
      // A script that is run from saved bytecode cannot call import().
      patch(/plugins\/import-url\.ts$/, /importUrl = .*/, 'importUrl = launcherImport'),
      // yargs lays out its help on every run, for a failure that we report ourselves.
      patch(/yargs\/build\/lib\/command\.js$/, /yargs\S+\.cacheHelpMessage\(\)/, ''),
      // Our help is ASCII, and measuring it as Unicode takes 100 ms.
      patch(/\/string-width\/index\.js$/, /^.*export default function .*/s, 'export default text => text.length'),
    ],
  })
  fs.writeFileSync(outfile, tuned(fs.readFileSync(outfile, 'utf8'), outfile))
  fs.writeFileSync(path.join(root, 'dist/THIRD-PARTY-NOTICES.txt'), noticesFor(root, Object.keys(metafile.inputs)))
  // None of the builder's own settings, and none of Node's flags: V8 accepts bytecode only under the usual ones.
  const folder = path.join(import.meta.dirname, 'warm-up')
  await execa(process.execPath, ['run.js'], {
    cwd: folder,
    env: {
      HOME: folder,
      PATH: [folder, process.env.PATH].join(path.delimiter),
      KUBECONFIG: 'cluster.yml',
      ANSIBLE_CONFIG: 'ansible.cfg',
    },
    extendEnv: false,
    stdin: 'ignore',
  })
}

async function buildPackage() {
  const entryPoints = [
    { in: 'src/index.ts', out: 'index' },
    { in: 'src/families/blueprint/run/ctx-command.ts', out: 'ctx-command' },
    { in: 'src/playbook/run/jobs/job-keeper.ts', out: 'job-keeper' },
    ...pythonFiles.map(file => ({ in: file, out: file.replace(/^.*?((worker\/)?\w+)\.py$/, '$1') })),
  ]
  await Promise.all([
    // The API's parts lie beside the Python files, which they find by their own URL.
    build({
      ...shared,
      entryPoints,
      outdir: 'dist',
      chunkNames: 'api-[hash]',
      bundle: true,
      splitting: true,
      packages: 'external',
    }),
    build({ ...shared, entryPoints: ['src/cli/launch.ts'], outfile: 'dist/trueup.cjs', format: 'cjs', bundle: true }),
    buildCommand(),
    // The types that users' own code is written against.
    execa('tsc', ['-p', 'tsconfig.types.json'], { cwd: root, preferLocal: true, stdio: 'inherit' }),
  ])
}

fs.rmSync(path.join(root, 'dist'), { recursive: true, force: true })
await buildPackage()
