import fs from 'node:fs'
import path from 'node:path'
import { folderWith, recapOf, root } from '../command.js'
import { traceOf } from './trace.js'

const keys = path.join(root, 'test/keys/playbooks')

export const caseNames = () => fs.readdirSync(keys)
export const answerFile = name => path.join(keys, name, 'expect.json')

/** A copy of a case to run in, and the arguments to run it with. */
export function openCase(name) {
  const cwd = folderWith()
  fs.cpSync(path.join(keys, name), cwd, { recursive: true })
  const file = path.join(cwd, 'args')
  return { cwd, args: ['play.yml', ...(fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim().split(/\s+/) : [])] }
}

export const answerOf = ({ exitCode, stdout }, cwd) => ({
  exit: exitCode,
  recap: recapOf(stdout),
  trace: traceOf(stdout.replaceAll(cwd, '.')),
})
