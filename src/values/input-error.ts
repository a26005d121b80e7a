import { getSystemErrorMap } from 'node:util'

/** A place in a text that the user wrote. Line and column are worked out only if an error needs them. */
export interface Location {
  file: string
  text: string
  offset: number
  /** No file holds the text: it was rendered, and `file` says from what. */
  isRendered?: boolean
}

/** A fault in what the user gave us, or in their environment: reported by its message, never with a stack trace. */
export class InputError extends Error {
  location: Location | undefined

  constructor(message: string, location?: Location) {
    super(message)
    this.location = location
  }
}

/** Calls `read`, which parses a text that was rendered. An error's place then says so. */
export function readingRendered<T>(read: () => T): T {
  try {
    return read()
  } catch (error) {
    if (error instanceof InputError && error.location) error.location = { ...error.location, isRendered: true }
    throw error
  }
}

export function lineAndColumn({ text, offset }: Location): { line: number; column: number } {
  const before = text.slice(0, offset)
  return { line: before.split('\n').length, column: offset - before.lastIndexOf('\n') }
}

export function formatLocation(location: Location): string {
  const { line, column } = lineAndColumn(location)
  return location.isRendered
    ? `${location.file}, at line ${line} of the rendered text`
    : `${location.file}:${line}:${column}`
}

/** One line for any error, led by file:line:column where that is known. */
export function messageOf(error: unknown): string {
  if (error instanceof InputError && error.location) return `${formatLocation(error.location)}: ${error.message}`
  return error instanceof Error ? error.message : String(error)
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code
}

/** The system's words for a failed call, without the call and the path that Node adds. */
export function reasonOf(error: unknown): string {
  if (errorCode(error) === 'EISDIR') return 'it is a folder'
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error)
}

/** Ends a message from elsewhere with a full stop, so that advice can follow it. */
export const asSentence = (message: string): string => (/[.?]$/.test(message) ? message : `${message}.`)
