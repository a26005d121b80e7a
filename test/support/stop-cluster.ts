import { sandboxDir, trueup } from './command.js'

process.exitCode = (await trueup(['sandbox', 'down', '--dir', sandboxDir])).exitCode
