// tap runs this once, before the tests: they share one sandbox, each in namespaces of its own.
import { ensureHelm } from '../../src/sandbox/programs.js'
import { sandboxDir, trueup } from './command.js'

await ensureHelm(process.env, console.error)
await trueup(['sandbox', 'down', '--dir', sandboxDir])
const { exitCode } = await trueup(['sandbox', 'up', '--dir', sandboxDir], { stderr: 'inherit', all: false })
process.exitCode = exitCode
