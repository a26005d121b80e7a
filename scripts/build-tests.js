// Bundles the tests into build/.
import fs from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'esbuild'

const root = path.join(import.meta.dirname, '..')
const shared = {
  absWorkingDir: root,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  logLevel: 'warning',
  loader: { '.py': 'copy' },
}

async function buildTests() {
  await Promise.all([
    // File by file, for scripts/reference.js and the manual's examples.
    build({
      ...shared,
      entryPoints: ['src/**/*.ts', 'modules/**/*.ts', 'package.json'],
      outdir: 'build',
      supported: { 'import-attributes': true },
      loader: { '.json': 'copy' },
    }),
    // Bundled, since loading the parts one by one would take most of a short test's time.
    build({
      ...shared,
      entryPoints: ['test/**/*.test.ts', 'test/tools/*.ts', 'test/run.ts'],
      outdir: 'build/test',
      chunkNames: 'chunks/[hash]',
      bundle: true,
      splitting: true,
      sourcemap: true,
      sourcesContent: false,
      mainFields: ['module', 'main'],
      external: ['tap', 'trueup', 'esbuild', 'yargs', 'https-proxy-agent', 'google-auth-library', 'iconv-lite'],
      // The Python files lie there.
      define: { 'import.meta.url': JSON.stringify(pathToFileURL(path.join(root, 'dist/index.js'))) },
      banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
    }),
  ])
  // build/ has a copy of package.json, so `import 'trueup'` looks there.
  fs.symlinkSync('../dist', path.join(root, 'build/dist'))
}

fs.rmSync(path.join(root, 'build'), { recursive: true, force: true })
await buildTests()
