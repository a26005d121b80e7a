// Bundles the command into dist/, or with --tests compiles every file into build/ for tap.
import fs from 'node:fs'
import path from 'node:path'
import { build } from 'esbuild'
import { execa } from 'execa'

const root = path.join(import.meta.dirname, '..')
const shared = {
  absWorkingDir: root,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
  loader: { '.py': 'copy' },
}

// These are run by python3, from beside the code that names them.
const pythonFiles = fs
  .readdirSync(path.join(root, 'src'), { recursive: true })
  .filter(file => file.endsWith('.py'))
  .map(file => `src/${file}`)

const bundle = {
  entryPoints: [
    { in: 'src/cli/main.ts', out: 'trueup' },
    { in: 'src/index.ts', out: 'index' },
    { in: 'src/blueprint/run/ctx-command.ts', out: 'ctx-command' },
    ...pythonFiles.map(file => ({ in: file, out: path.basename(file, '.py') })),
  ],
  outdir: 'dist',
  bundle: true,
  // Chunks load on demand, so a run pays only for the modules that it uses.
  splitting: true,
  mainFields: ['module', 'main'],
  // Bundled CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: "import { createRequire as __require_from } from 'node:module'; const require = __require_from(import.meta.url);",
  },
}

const tests = {
  entryPoints: ['src/**/*.ts', 'modules/**/*.ts', 'test/**/*.ts', 'package.json', ...pythonFiles],
  loader: { ...shared.loader, '.json': 'copy' },
  supported: { 'import-attributes': true },
  outdir: 'build',
  sourcemap: 'inline',
}

const options = process.argv.includes('--tests') ? tests : bundle
fs.rmSync(path.join(root, options.outdir), { recursive: true, force: true })
await build({ ...shared, ...options })
// The types that users' own modules are written against.
if (options === bundle)
  await execa('tsc', ['-p', 'tsconfig.types.json'], { cwd: root, preferLocal: true, stdio: 'inherit' })
