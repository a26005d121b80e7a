import type { Listener, RunEvent } from '../playbook/events.js'
import { printable } from './paint.js'

interface Stream {
  isTTY?: boolean
  columns?: number
  write(text: string): unknown
}

const QUIET_MS = 10_000

/**
 * Shows how waits and long loops are going, around what `report` prints. A terminal gets one line that is rewritten in
 * place; a log gets a line now and then.
 */
export function withProgress(report: Listener, stream: Stream): Listener {
  let isShown = false
  let lastOutput = Date.now()
  return event => {
    if (isShown) stream.write('\r\x1b[K')
    isShown = false
    report(event)
    const line = statusLineOf(event)
    if (line && stream.isTTY) {
      stream.write(line.slice(0, (stream.columns ?? 80) - 1))
      isShown = true
    } else if (event.event !== 'progress') lastOutput = Date.now()
    else if (Date.now() - lastOutput >= QUIET_MS) {
      stream.write(`${line}\n`)
      lastOutput = Date.now()
    }
  }
}

function statusLineOf(event: RunEvent): string | undefined {
  if (event.event === 'progress') return printable(`[${event.host}] ${event.message}`).replace(/\s+/g, ' ')
  return event.event === 'item' && event.position < event.count
    ? `item ${event.position + 1} of ${event.count}`
    : undefined
}
