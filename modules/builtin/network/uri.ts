import { setAttributes, writeFile } from '../../../src/families/builtin/files/attributes.js'
import { describePath } from '../../../src/families/builtin/files/facts.js'
import { HTTP_ARGUMENTS, httpOptions } from '../../../src/families/builtin/http/arguments.js'
import { checksumAt, download, fileNameOf, unlessModified } from '../../../src/families/builtin/http/download.js'
import { BODY_FORMATS, encodeBody } from '../../../src/families/builtin/http/request-body.js'
import { checksumOf } from '../../../src/machine/files/checksum.js'
import { withScratchFolder } from '../../../src/machine/files/scratch.js'
import { joinPath } from '../../../src/machine/files/tree.js'
import {
  RequestFailure,
  cookieHeader,
  decodeBody,
  openUrl,
  readBody,
  statusMessage,
  type HttpOptions,
  type HttpResponse,
} from '../../../src/machine/http/client.js'
import { withoutPassword } from '../../../src/machine/http/url-login.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../../src/module/define.js'
import { FILE_ATTRIBUTE_ARGUMENTS } from '../../../src/module/file-arguments.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { InputError } from '../../../src/values/input-error.js'
import { mergeObjects, toExactJson, type JsonObject } from '../../../src/values/json.js'
import { tryParseJsonValue } from '../../../src/values/try-parse-json.js'
import { dictOf } from '../../../src/values/value.js'

const ARGUMENTS = {
  ...HTTP_ARGUMENTS,
  method: { type: 'str', default: 'GET', description: 'The HTTP method.' },
  body: { type: 'value', description: 'What to send: text, or data that body_format encodes.' },
  body_format: { type: 'str', default: 'raw', choices: BODY_FORMATS, description: 'How body is encoded.' },
  src: { type: 'path', description: 'A file to send, in place of body.' },
  remote_src: { type: 'bool', default: false, description: 'Take src as it is, with no search.' },
  status_code: {
    type: 'list',
    elements: 'int',
    default: [200],
    description: 'The statuses that mean success. -1 stands for no answer.',
  },
  return_content: { type: 'bool', default: false, description: 'Return the answer as content.' },
  dest: { type: 'path', description: 'A file or a folder to save the answer in.' },
  follow_redirects: {
    type: 'str',
    default: 'safe',
    choices: ['all', 'no', 'none', 'safe', 'urllib2', 'yes'],
    description: 'safe follows those of GET and HEAD.',
  },
  timeout: { type: 'int', default: 30, description: 'Seconds that the server may stay silent.' },
  url_username: { type: 'str', aliases: ['user'], description: 'For Basic or Digest authentication.' },
  url_password: { type: 'str', aliases: ['password'], secret: true, description: 'Their password.' },
  ca_path: { type: 'path', description: 'The authorities to trust, in PEM.' },
  unix_socket: { type: 'path', description: 'A socket to connect to, in place of the host.' },
  creates: { type: 'path', description: 'Send nothing if this path exists.' },
  removes: { type: 'path', description: 'Send nothing unless this path exists.' },
  ...FILE_ATTRIBUTE_ARGUMENTS,
} as const satisfies ArgumentSchema

type UriArguments = Arguments<typeof ARGUMENTS>

const JSON_TYPE = /^[^/;]+\/([^;]*\+)?(json|javascript|text)\s*(;|$)/i
/** Headers become keys of the result, but a server has no say in these. */
const RESERVED_KEYS = /^(_|ansible_|(changed|failed|skipped|unreachable|rc|diff|warnings|json|content|results)$)/

export default defineModule({
  name: 'uri',
  summary: 'Send an HTTP request',
  notes: ['Check mode skips it. It reports a change only if it alters dest.'],
  arguments: ARGUMENTS,
  supportsCheckMode: false,
  returns: {
    status: 'The HTTP status, or -1. Each header comes with it, in lower case and with _ for -.',
    json: 'The answer, if its Content-Type is JSON.',
    content: 'The answer as text, with return_content.',
    cookies: 'The cookies that were set. cookies_string has them as a Cookie header.',
    url: 'Where the redirects led.',
  },
  examples: `
- uri:
    url: https://shop.example.com/healthz
  register: health
  until: health.status == 200`,

  async run(args, ctx) {
    await ctx.awaitControllers()
    const { creates, removes, status_code: accepted } = args
    const options = requestFor(ctx, args)
    if (creates && ctx.files.stat(creates)) return notSent(`'${creates}' exists`)
    if (removes && !ctx.files.stat(removes)) return notSent(`'${removes}' does not exist`)

    const start = performance.now()
    const result = await openUrl(args.url, options)
      .then(response => receive(ctx, response, args))
      .catch((error: unknown): ModuleResult => {
        ctx.signal.throwIfAborted()
        if (!(error instanceof RequestFailure)) throw error
        const content = args.return_content ? '' : undefined
        return { status: -1, url: withoutPassword(args.url), redirected: false, msg: error.message, content }
      })
    result.elapsed = Math.floor((performance.now() - start) / 1000)
    const { status, msg } = result as { status: number; msg: string }
    if (accepted.includes(status)) return result
    return mergeObjects(result, {
      failed: true,
      msg: `Status code was ${status} and not [${accepted.join(', ')}]: ${msg}`,
    })
  },
})

function notSent(reason: string): ModuleResult {
  const stdout = `skipped, since ${reason}`
  return { stdout, stdout_lines: [stdout] }
}

function requestFor(ctx: ModuleContext, args: UriArguments): HttpOptions {
  const { files } = ctx
  const { src, dest, body = null, body_format } = args
  const method = args.method.toUpperCase()
  if (!/^[A-Z]+$/.test(method)) throw new InputError("Parameter 'method' needs to be a single word, like GET or POST.")
  if (src && body !== null) throw new InputError('Parameters are mutually exclusive: body, src. Give only one.')
  const file = src && (args.remote_src ? files.locate(src) : files.find(src))
  if (file && !files.stat(file)?.isFile()) throw new InputError(`Unable to open source file ${src}`)

  const { content, type } = encodeBody(body, body_format, files)
  const headers: Record<string, string> = {
    ...(type && { 'Content-Type': type }),
    ...(dest && !args.force && unlessModified(files, dest)),
    ...args.headers,
  }
  // Only ours names the boundary.
  if (type && body_format === 'form-multipart')
    for (const name of Object.keys(headers)) if (/^content-type$/i.test(name)) headers[name] = type
  return {
    ...httpOptions(ctx, args),
    method,
    headers,
    body: file ? { file } : content,
    followRedirects: args.follow_redirects,
  }
}

async function receive(ctx: ModuleContext, response: HttpResponse, args: UriArguments): Promise<ModuleResult> {
  const { status, url, redirected, headers, cookies } = response
  const isJson = JSON_TYPE.test(headers['content-type'] ?? '')
  const content = isJson || args.return_content ? await readBody(response) : undefined
  const saved = args.dest ? await save(ctx, response, content, args.dest, args) : {}
  response.body.destroy()
  const text = content && decodeBody(content, response)
  const keyed = Object.entries(headers).map(([name, value]) => [name.replaceAll('-', '_'), value] as const)
  const json = isJson && text ? tryParseJsonValue(text) : undefined
  const result = {
    ...Object.fromEntries(keyed.filter(([key]) => !RESERVED_KEYS.test(key))),
    status,
    url,
    redirected,
    msg: statusMessage(response),
    location: headers.location && (URL.parse(headers.location, url)?.href ?? headers.location),
    ...(status < 300 && { cookies: Object.fromEntries(cookies), cookies_string: cookieHeader(cookies) }),
    content: args.return_content ? text : undefined,
    ...saved,
  }
  return mergeObjects(result, toExactJson(dictOf({ json })) as JsonObject)
}

async function save(
  ctx: ModuleContext,
  response: HttpResponse,
  read: Buffer | undefined,
  dest: string,
  args: UriArguments,
): Promise<ModuleResult> {
  const path = ctx.files.stat(dest)?.isDirectory() ? joinPath(dest, fileNameOf(response)) : dest
  const store = async (folder: string): Promise<boolean> => {
    const file = `${folder}/body`
    if (!read) await download(ctx, response, file)
    const content = read ?? { file }
    if ((await checksumOf(content)) === (await checksumAt(ctx.files, path))) return setAttributes(ctx, path, args)
    await writeFile(ctx, path, content, args)
    return true
  }
  const changed =
    response.status !== 304 && args.status_code.includes(response.status) && (await withScratchFolder(store))
  return { changed, path, ...(await describePath(ctx, path)) }
}
