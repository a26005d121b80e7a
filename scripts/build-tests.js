// Bundles the tests into build/test/ for `npm test`: loading the sources one by one takes most of a short test's time.
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'esbuild'

const root = path.join(import.meta.dirname, '..')

fs.rmSync(path.join(root, 'build'), { recursive: true, force: true })
await build({
  absWorkingDir: root,
  entryPoints: ['test/**/*.test.ts', 'test/run.ts'],
  outdir: 'build/test',
  chunkNames: 'chunks/[hash]',
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
  bundle: true,
  splitting: true,
  sourcemap: true,
  sourcesContent: false,
  mainFields: ['module', 'main'],
  external: [
    'tap',
    'trueup',
    'esbuild',
    'yargs',
    'https-proxy-agent',
    'google-auth-library',
    'iconv-lite',
    'prom-client',
  ],
  // The code finds the Python files beside itself.
  define: { 'import.meta.url': JSON.stringify(pathToFileURL(path.join(root, 'dist/index.js'))) },
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
})
