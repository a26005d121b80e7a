import type { Writable } from 'node:stream'

/**
 * Sends what a pipe is given in one turn of the event loop as one write. Waking the reader for each line takes a
 * fifth of the time of a play that only works out variables.
 */
export class BufferedOutput {
  private waiting = ''

  constructor(
    private readonly stdout: Writable & { isTTY?: boolean },
    private readonly stderr: Writable,
  ) {}

  readonly out = (text: string): void => {
    if (this.stdout.isTTY) return void this.stdout.write(text)
    if (!this.waiting) setImmediate(() => this.flush())
    this.waiting += text
  }

  readonly err = (text: string): void => {
    // Both may lead to one log, where a warning belongs under its task.
    this.flush()
    this.stderr.write(text)
  }

  flush(): void {
    if (this.waiting) this.stdout.write(this.waiting)
    this.waiting = ''
  }
}
