import { InputError } from '../../../values/input-error.js'
import { runScript, shellWord, type Container } from './exec.js'

/** What is at a path in a container. */
export interface RemoteFile {
  /** With the type bits, as in `stat`. For a link to a folder, the folder's. */
  mode: number
  uid: number
  gid: number
  /** What a symbolic link holds. */
  link?: string
  /** A readable file's SHA-256. */
  checksum?: string
}

export interface RemoteState {
  /** The container's user, its group, and where its relative paths start. */
  uid: number
  gid: number
  cwd: string
  files: Map<string, RemoteFile>
}

/** Every field ends in a NUL, which no name can hold. */
const SCRIPT = String.raw`
set -e
id -u; id -g; printf '\0%s\0' "$PWD"
look() {
  if [ -d "$1" ]; then stat -Lc '%f %u %g' "$1"; elif [ -e "$1" ] || [ -h "$1" ]; then stat -c '%f %u %g' "$1"; fi
  printf '\0'
  if [ -h "$1" ]; then readlink "$1"; fi
  printf '\0'
  if [ -f "$1" ] && [ -r "$1" ] && [ ! -h "$1" ]; then sha256sum <"$1"; fi
  printf '\0'
}
`

/** Looks at any number of paths with one exec. Those with nothing at them are left out. */
export async function statRemote(container: Container, paths: string[]): Promise<RemoteState> {
  const output = await runScript(container, SCRIPT + paths.map(path => `look ${shellWord(path)}\n`).join(''))
  const [user = '', cwd = '/', ...fields] = output.split('\0')
  if (fields.length !== paths.length * 3 + 1) throw new InputError("The Pod's answer was cut off. Run the task again.")
  const files = new Map<string, RemoteFile>()
  paths.forEach((path, index) => {
    const [stats, link, sum] = fields.slice(index * 3, index * 3 + 3)
    if (!stats) return
    const [mode = '', uid, gid] = stats.split(' ')
    files.set(path, {
      mode: parseInt(mode, 16),
      uid: Number(uid),
      gid: Number(gid),
      link: link?.slice(0, -1) || undefined,
      checksum: sum?.slice(0, 64) || undefined,
    })
  })
  const [uid = 0, gid = 0] = user.split('\n').map(Number)
  return { uid, gid, cwd, files }
}
