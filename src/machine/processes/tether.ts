import { execa, type ResultPromise } from 'execa'

/*
 * No handler of ours runs after kill -9, so a shell holds a pipe from us. The first line on it starts the program;
 * its end, which the kernel delivers however we die, removes the scratch folder and ends the process group.
 */
const SCRIPT = `
scratch=$1; shift
finish() { [ -z "$scratch" ] || rm -rf -- "$scratch"; kill -9 0; }
read -r _ || finish
exec 3<&0
(read -r _ <&3; finish) >/dev/null 2>&1 &
exec "$@" </dev/null 3<&-
`

interface TetherOptions {
  env?: NodeJS.ProcessEnv
  cwd?: string
  /** Removed when the program ends. */
  scratch?: string
  /** Writes what the program needs. It runs once the clean-up is in place, so credentials are never left behind. */
  prepare?: () => void
}

export interface Tethered {
  child: ResultPromise<{ reject: false; buffer: false }>
  stop: () => Promise<void>
}

/** Starts a program that cannot outlive this process. */
export function spawnTethered(program: string, args: string[], options: TetherOptions = {}): Tethered {
  const child = execa('/bin/sh', ['-c', SCRIPT, 'trueup', options.scratch ?? '', program, ...args], {
    env: options.env,
    cwd: options.cwd,
    // Its own group, so that `kill 0` reaches the program's children and nothing of ours.
    detached: true,
    reject: false,
    buffer: false,
  })
  try {
    options.prepare?.()
  } catch (error) {
    child.stdin.end()
    throw error
  }
  child.stdin.write('\n')
  return {
    child,
    async stop() {
      child.stdin.end()
      await child
    },
  }
}
