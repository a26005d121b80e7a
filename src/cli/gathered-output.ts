import type { Writable } from 'node:stream'

type Write = (text: string) => void

/**
 * Sends what a pipe is given in one turn of the event loop as one write. Waking the reader for each line takes a
 * fifth of the time of a play that only works out variables.
 */
export function gathered(stdout: Writable & { isTTY?: boolean }, stderr: Writable): { out: Write; err: Write } {
  return {
    out(text) {
      if (!stdout.isTTY && !stdout.writableCorked) {
        stdout.cork()
        setImmediate(() => stdout.uncork())
      }
      stdout.write(text)
    },
    err(text) {
      // Both may lead to one log, where a warning belongs under its task.
      stdout.uncork()
      stderr.write(text)
    },
  }
}
