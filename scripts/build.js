// Bundles the command into dist/, or with --tests compiles every file into build/ for tap.
import fs from 'node:fs'
import path from 'node:path'
import { build } from 'esbuild'

const root = path.join(import.meta.dirname, '..')
const shared = { absWorkingDir: root, platform: 'node', format: 'esm', target: 'node20', logLevel: 'warning' }

const bundle = {
  entryPoints: { trueup: 'src/cli/main.ts' },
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

const tests = { entryPoints: ['src/**/*.ts', 'modules/**/*.ts', 'test/**/*.ts'], outdir: 'build', sourcemap: 'inline' }

const options = process.argv.includes('--tests') ? tests : bundle
fs.rmSync(path.join(root, options.outdir), { recursive: true, force: true })
await build({ ...shared, ...options })
