import fs from 'node:fs'
import path from 'node:path'
import { makeFolders } from '../machine/files/make-folders.js'
import { EXIT } from '../playbook/errors.js'
import { InputError, errorCode, reasonOf } from '../values/input-error.js'
import { printError } from './terminal.js'

/** The names of the reports that could not be written in full. */
const failures = new Set<string>()

const cannotWrite = (name: string, error: unknown): InputError =>
  new InputError(`Cannot write ${name}: ${reasonOf(error)}.`)

/** The run goes on, since stopping half-way would do more harm than a lost report; but it ends as a failure. */
function noteFailure(name: string, error: unknown): void {
  if (failures.has(name)) return
  failures.add(name)
  printError(cannotWrite(name, error))
}

/** Has the command fail if its standard output, or a file from `openReport`, could not be written in full. */
export function watchReports(): void {
  const { stdout, stderr } = process
  stderr.on('error', () => undefined)
  stdout.on('error', error => {
    // A reader that stops early, as `head` does, has had all that it wanted.
    if (errorCode(error) !== 'EPIPE') noteFailure('standard output', error)
  })
  // Node takes a short write to a file for a whole one, and a disk that fills up gives just that.
  if (fs.fstatSync(stdout.fd).isFile()) {
    const write = writerTo(stdout.fd, 'standard output')
    stdout._write = (chunk: Buffer, _encoding, done) => {
      write(chunk)
      done()
    }
  }
  process.on('exit', status => {
    if (failures.size && (status === EXIT.ok || status === EXIT.changed)) process.exitCode = EXIT.error
  })
}

/** A new file is private to the user: `debug` prints secrets, and so may a program that trueup knows nothing of. */
export function openReport(file: string, mode: 'w' | 'a'): (text: string) => void {
  try {
    makeFolders(path.dirname(file))
    return writerTo(fs.openSync(file, mode, 0o600), file)
  } catch (error) {
    throw cannotWrite(file, error)
  }
}

/** Writes a whole report. If that fails, so does the command, at its end. */
export function writeReport(file: string, text: string): void {
  try {
    makeFolders(path.dirname(file))
    fs.writeFileSync(file, text, { mode: 0o600 })
  } catch (error) {
    noteFailure(file, error)
  }
}

/** For reports that are written at the end: a wrong path is then known before anything changes. */
export function makeReportFolder(folder: string): void {
  try {
    makeFolders(folder)
    fs.accessSync(folder, fs.constants.W_OK)
  } catch (error) {
    throw cannotWrite(folder, error)
  }
}

const writerTo =
  (descriptor: number, name: string) =>
  (content: string | Buffer): void => {
    try {
      fs.writeFileSync(descriptor, content)
    } catch (error) {
      noteFailure(name, error)
    }
  }
