import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { Writable } from 'node:stream'
import { callbackify } from 'node:util'
import { InputError } from '../../../values/input-error.js'
import { runScript, shellWord, type Container } from './exec.js'

export interface Download {
  isFolder: boolean
  /** Each regular file's path below the folder ('' for a lone file), and the local file that holds its bytes. */
  files: { name: string; file: string }[]
  /** Links, devices and pipes. */
  skipped: string[]
}

/**
 * Many images have neither tar nor find, so the shell walks the folder. It prints a header (a letter, then a name)
 * and a body for each thing that it meets, and the boundary after each of the two.
 */
const SCRIPT = `
set -e
note() { printf '%s' "$1" "$boundary" "$boundary"; }
send() { printf '%s' "f$2" "$boundary"; cat <"$1"; printf '%s' "$boundary"; }
walk() {
  if [ ! -r "$1" ] || [ ! -x "$1" ]; then printf '%s: Permission denied' "$1" >&2; exit 1; fi
  for file in "$1"/* "$1"/.[!.]* "$1"/..?*; do
    name=$2\${file##*/}
    if [ -h "$file" ]; then note "s$name"
    elif [ -d "$file" ]; then walk "$file" "$name/"
    elif [ -f "$file" ]; then send "$file" "$name"
    elif [ -e "$file" ]; then note "s$name"
    fi
  done
}
if [ -d "$top" ]; then note d; walk "$top" ''; elif [ -f "$top" ]; then send "$top" ''; elif [ -e "$top" ]; then note s; fi
note e
`

/** Fetches a file or a folder with one exec, into numbered files in `scratch`. Undefined if nothing is there. */
export async function download(container: Container, remote: string, scratch: string): Promise<Download | undefined> {
  const boundary = randomBytes(16).toString('hex')
  const { sink, parts } = splitIntoFiles(boundary, scratch)
  await runScript(container, `boundary=${boundary} top=${shellWord(remote)}${SCRIPT}`, sink)
  const entries = parts
    .map((part, index) => ({ part, body: parts[index + 1] ?? '' }))
    .filter((_, index) => index % 2 === 0)
    .map(({ part, body }) => ({ header: readHeader(part), body }))
  if (entries.pop()?.header !== 'e') throw new InputError("The Pod's answer was cut off. Run the task again.")
  if (entries.length === 0) return undefined

  const ofKind = (letter: string): Download['files'] =>
    entries
      .filter(({ header }) => header[0] === letter)
      .map(({ header, body }) => ({ name: header.slice(1), file: body }))
  const [isFolder, files] = [ofKind('d').length > 0, ofKind('f')]
  // The names come from programs in the container, which may be anything.
  const stray = files.find(({ name }) => (isFolder ? /(^|\/)\.{0,2}(\/|$)|\0/.test(name) : name !== ''))
  if (stray) throw new InputError(`The Pod sent a file named '${stray.name}', which is not inside ${remote}.`)
  return { isFolder, files, skipped: ofKind('s').map(({ name }) => name) }
}

function readHeader(file: string): string {
  const bytes = fs.readFileSync(file)
  const header = bytes.toString()
  if (!Buffer.from(header).equals(bytes))
    throw new InputError(`The name '${header.slice(1)}' is not UTF-8. Rename it, or pack the folder with tar first.`)
  return header
}

/** Writes what comes before each boundary to a file of its own, and adds its name to `parts`. */
export function splitIntoFiles(boundary: string, folder: string): { sink: Writable; parts: string[] } {
  const parts: string[] = []
  const current = (): string => path.join(folder, String(parts.length))
  let held = Buffer.alloc(0)
  const take = async (chunk: Buffer, _encoding: string): Promise<void> => {
    held = Buffer.concat([held, chunk])
    for (let end = held.indexOf(boundary); end >= 0; end = held.indexOf(boundary)) {
      fs.appendFileSync(current(), held.subarray(0, end))
      parts.push(current())
      held = held.subarray(end + boundary.length)
    }
    // The tail may be the start of a boundary.
    const certain = Math.max(0, held.length - boundary.length)
    fs.appendFileSync(current(), held.subarray(0, certain))
    held = held.subarray(certain)
  }
  return { parts, sink: new Writable({ write: callbackify(take) }) }
}
