import { encodingsOf } from './encodings.js'

export const MASK = '********'

/** Masking a value shorter than this would garble the output, and give the value away by doing so. */
const SHORTEST_SECRET = 4
const CONSTANT = /^(true|false|null|none)$/i
const WORD = /^([A-Za-z][a-z]*|[A-Z]+)$/
const SHORT_NUMBER = /^\d{1,5}$/
/** `administrator` is an ordinary word. For a credential, `postgres` is the longest that is spared. */
const LONGEST_WORD = { value: 13, credential: 8 }

/** What stands before and after a whole value inside a text. */
const WHOLE_VALUE = [
  // A line, a list's item, or a field of YAML or JSON.
  [/(?<=(?:^[ \t]*(?:- +)?|:[ \t]+)["']?|["']:\\?["']?|[[,] ?["'])/my, /\\?["']?[ \t]*(?:$|[,}\]])/my],
  // name=value, or --password value.
  [/(?<=(?:=|(?:password|passwd|token)[ :])["']?)/iy, /(?![\w/-]|\.\w|:\/\/)/y],
  // The password or the token in a URL, or in user:password@host.
  [/(?<=:\/\/|:)/y, /@/y],
] as const

interface Form {
  text: string
  isOrdinary: boolean
}

export type Span = [start: number, end: number]

/** The values that a run must not show. Whatever reads one adds it; only masking.ts hides them. */
export class Secrets {
  private readonly known = new Map<string, Form>()
  /** By their first characters. A pattern would not do: V8 refuses one that holds a long secret. */
  private readonly forms = new Map<string, Form[]>()
  private readonly tasks = new WeakMap<object, Secrets>()

  constructor(private readonly shared?: Secrets) {}

  /** These secrets, and those that only one task's messages must hide. */
  of(task: object): Secrets {
    const own = this.tasks.get(task) ?? new Secrets(this)
    this.tasks.set(task, own)
    return own
  }

  /** A `value` is secret only because of where it is kept, and may well be a user's name or a port. */
  add(secret: string, kind: keyof typeof LONGEST_WORD = 'credential'): void {
    const text = secret.trim()
    if (text.length < SHORTEST_SECRET || CONSTANT.test(text)) return
    const isOrdinary = isOrdinaryWord(text, kind)
    const known = this.known.get(secret)
    if (known && (isOrdinary || !known.isOrdinary)) return
    const plain = { text, isOrdinary }
    this.known.set(secret, plain)
    const others = encodingsOf(secret, isOrdinary).filter(form => form !== text && form.length >= SHORTEST_SECRET)
    for (const form of [plain, ...Array.from(new Set(others), each => ({ text: each, isOrdinary: false }))]) {
      const start = form.text.slice(0, SHORTEST_SECRET)
      if (!this.forms.get(start)?.push(form)) this.forms.set(start, [form])
    }
  }

  /** Where the secrets in a text are, in order. Those that overlap count as one. */
  find(text: string): Span[] {
    const spans: Span[] = []
    const indexes = [this.forms, this.shared?.forms].flatMap(forms => (forms?.size ? [forms] : []))
    if (indexes.length === 0) return spans
    for (let at = 0; at <= text.length - SHORTEST_SECRET; at++)
      for (const index of indexes)
        for (const form of index.get(text.slice(at, at + SHORTEST_SECRET)) ?? []) {
          const [last, end] = [spans.at(-1), at + form.text.length]
          if ((last && end <= last[1]) || !text.startsWith(form.text, at)) continue
          if (form.isOrdinary && !isWholeValue(text, at, end)) continue
          if (last && at < last[1]) last[1] = end
          else spans.push([at, end])
        }
    return spans
  }

  mask(text: string): string {
    let [masked, from] = ['', 0]
    for (const [start, end] of this.find(text)) [masked, from] = [masked + text.slice(from, start) + MASK, end]
    return masked + text.slice(from)
  }
}

/** Masking `admin` in `cluster-admin` would hide a grant from the reader, and give the word away too. */
export const isOrdinaryWord = (text: string, kind: keyof typeof LONGEST_WORD = 'value'): boolean =>
  SHORT_NUMBER.test(text) || (text.length <= LONGEST_WORD[kind] && WORD.test(text))

function isWholeValue(text: string, start: number, end: number): boolean {
  return WHOLE_VALUE.some(([before, after]) => {
    ;[before.lastIndex, after.lastIndex] = [start, end]
    return before.test(text) && after.test(text)
  })
}
