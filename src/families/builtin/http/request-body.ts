import { randomBytes } from 'node:crypto'
import path from 'node:path'
import type { Files } from '../../../machine/files/files.js'
import { InputError } from '../../../values/input-error.js'
import { writeJsonValue } from '../../../values/json-writer.js'
import { bytesOf } from '../../../values/python/surrogate-escape.js'
import { toText } from '../../../values/text.js'
import { isDict, typeName, type Value } from '../../../values/value.js'

export const BODY_FORMATS = ['raw', 'json', 'form-urlencoded', 'form-multipart'] as const

export interface EncodedBody {
  content?: Buffer
  type?: string
}

const MEDIA_TYPES = new Map(
  Object.entries({
    '.csv': 'text/csv',
    '.html': 'text/html',
    '.jpg': 'image/jpeg',
    '.json': 'application/json',
    '.pdf': 'application/pdf',
    '.png': 'image/png',
    '.tar': 'application/x-tar',
    '.txt': 'text/plain',
    '.xml': 'text/xml',
    '.zip': 'application/zip',
  }),
)

/** Text is taken as already encoded, and sent as it is. */
export function encodeBody(body: Value, format: (typeof BODY_FORMATS)[number], files: Files): EncodedBody {
  if (format === 'form-multipart') return encodeMultipart(body, files)
  if (format === 'json') {
    const text = typeof body === 'string' ? body : writeJsonValue(body, { asciiOnly: true })
    return { content: Buffer.from(text), type: 'application/json' }
  }
  const type = format === 'raw' ? undefined : 'application/x-www-form-urlencoded'
  if (body === null) return { type }
  if (!isDict(body) && !Array.isArray(body)) return { content: bytesOf(toText(body)), type }
  if (format === 'raw') throw new InputError(`body is a ${typeName(body)}. Set body_format to json or form-urlencoded.`)
  return { content: Buffer.from(encodeForm([...body])), type }
}

function encodeForm(pairs: Value[]): string {
  const form = new URLSearchParams()
  for (const pair of pairs) {
    if (!Array.isArray(pair) || pair.length !== 2)
      throw new InputError('failed to parse body as form_urlencoded: give a mapping, or a list of [name, value] pairs.')
    const [name = null, value = null] = pair
    const items = isDict(value) ? value.keys() : Array.isArray(value) ? value : [value]
    for (const item of items) if (item !== null) form.append(toText(name), toText(item))
  }
  // Python's spelling, which a signature over the body may depend on.
  return form.toString().replaceAll('*', '%2A').replaceAll('%7E', '~')
}

function encodeMultipart(body: Value, files: Files): EncodedBody {
  if (!isDict(body)) throw new InputError(`body must be mapping, cannot be type ${typeName(body)}`)
  const boundary = randomBytes(16).toString('hex')
  const quote = (text: string): string => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`
  const parts = [...body].flatMap(([name, field]) => {
    const { filename, type, content } = readField(field, files)
    const disposition = `form-data; name=${quote(toText(name))}${filename ? `; filename=${quote(filename)}` : ''}`
    const head = `--${boundary}\r\nContent-Disposition: ${disposition}\r\nContent-Type: ${type}\r\n`
    // Ansible uses base64 for a file unless told not to, but few servers decode it.
    if (typeof content === 'string' || !isDict(field) || field.get('multipart_encoding') !== 'base64')
      return [head, '\r\n', content, '\r\n']
    return [
      head,
      'Content-Transfer-Encoding: base64\r\n\r\n',
      content.toString('base64').replace(/.{1,76}/g, '$&\r\n'),
      '\r\n',
    ]
  })
  const content = Buffer.concat(
    [...parts, `--${boundary}--\r\n`].map(part => (typeof part === 'string' ? bytesOf(part) : part)),
  )
  return { content, type: `multipart/form-data; boundary=${boundary}` }
}

function readField(field: Value, files: Files): { filename?: string; type: string; content: string | Buffer } {
  if (!isDict(field)) return { type: 'text/plain', content: toText(field) }
  const [filename = '', content, type] = ['filename', 'content', 'mime_type'].map(key => toText(field.get(key) ?? ''))
  if (!filename && !content) throw new InputError('A field of a form-multipart body needs filename or content.')
  return {
    filename: path.basename(filename),
    type: type || MEDIA_TYPES.get(path.extname(filename).toLowerCase()) || 'application/octet-stream',
    content: content || files.readSource(files.find(filename)),
  }
}
