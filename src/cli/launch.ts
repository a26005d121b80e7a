#!/usr/bin/env node
// Runs the bundled command from the bytecode that the build saved, which halves the time to start.
// Another version of Node rejects that bytecode, and compiles the text. Built as CommonJS, which Node starts sooner.
import { readFileSync } from 'node:fs'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { setFlagsFromString } from 'node:v8'
import { Script } from 'node:vm'

type Command = (require: NodeJS.Require, importMetaUrl: string, importUrl: (url: string) => Promise<unknown>) => void

const USUAL_BUILT_INS = ['assert', 'child_process', 'crypto', 'fs/promises', 'http', 'perf_hooks', 'readline/promises']

const read = (name: string): Buffer => readFileSync(path.join(__dirname, name))
const script = new Script(read('command.js').toString('latin1'), {
  filename: 'command.js',
  cachedData: read('command.cache'),
})
const command = script.runInThisContext() as Command
// Node 20 optimises so eagerly that a run of a second spends a third of its CPU time on it. Later versions lack the flag.
// On so small a heap, collecting garbage in steps or on several threads also costs more than it saves.
if (process.versions.node.startsWith('20.')) {
  // Once a flag is set, V8 rejects Node's own bytecode too, and these take three times as long to load.
  for (const name of USUAL_BUILT_INS) require(`node:${name}`)
  setFlagsFromString('--interrupt-budget=600000 --no-parallel-scavenge --no-incremental-marking')
}
command(require, pathToFileURL(__filename).href, url => import(url))
