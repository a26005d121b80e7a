#!/usr/bin/env node
// Runs the bundled command from the bytecode that the build saved, which halves the time to start.
// Another version of Node rejects that bytecode, and compiles the text.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { Script } from 'node:vm'

type Command = (require: NodeJS.Require, importMetaUrl: string, importUrl: (url: string) => Promise<unknown>) => void

const read = (name: string): Buffer => readFileSync(new URL(name, import.meta.url))
const script = new Script(read('command.js').toString(), { filename: 'command.js', cachedData: read('command.cache') })
const command = script.runInThisContext() as Command
const require = createRequire(import.meta.url)
// Node 20 optimises so eagerly that a run of a second spends a third of its CPU time on it. Later versions lack the flag.
if (process.versions.node.startsWith('20.'))
  (require('node:v8') as typeof import('node:v8')).setFlagsFromString('--interrupt-budget=600000')
command(require, import.meta.url, url => import(url))
