import { once } from 'node:events'
import fs from 'node:fs'
import net from 'node:net'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { quote } from 'shlex'
import { InputError, messageOf, reasonOf } from '../../../values/input-error.js'
import { dig, listAt, parseJson, stringifyJson, textAt, type Json, type JsonObject } from '../../../values/json.js'
import { tryParseJson } from '../../../values/try-parse-json.js'
import type { ScriptContext } from './ctx.js'

const CLIENT = fileURLToPath(new URL('ctx-command.js', import.meta.url))

/** Answers a script's questions on a socket in `scratch`, a private folder. `work` gets the variables that lead there. */
export async function withCtxCommand<T>(
  context: ScriptContext,
  scratch: string,
  env: NodeJS.ProcessEnv,
  work: (variables: NodeJS.ProcessEnv) => Promise<T>,
): Promise<T> {
  const [bin, address] = [`${scratch}/bin`, `${scratch}/s`]
  fs.mkdirSync(bin)
  const command = `#!/bin/sh\nexec ${quote(process.execPath)} ${quote(CLIENT)} "$@"\n`
  fs.writeFileSync(`${bin}/ctx`, command, { mode: 0o700 })

  const server = net.createServer(socket => {
    let line = ''
    // A script that is ended in mid-question is reported by its status.
    socket.on('error', () => undefined).unref()
    socket.setEncoding('utf8').on('data', (text: string) => {
      line += text
      if (text.endsWith('\n')) void answer(line, context, scratch).then(reply => socket.end(stringifyJson(reply)))
    })
  })
  await once(server.listen(address), 'listening').catch((error: unknown) => {
    throw new InputError(`Cannot listen on ${address}: ${reasonOf(error)}. Set TMPDIR to a shorter path.`)
  })
  try {
    return await work({ TRUEUP_CTX: address, PATH: `${bin}${path.delimiter}${env.PATH ?? '/usr/bin:/bin'}` })
  } finally {
    server.close()
  }
}

/** Python sends `words` as values, and gets one back. A shell has only text. */
async function answer(line: string, context: ScriptContext, scratch: string): Promise<JsonObject> {
  try {
    const request = parseJson(line)
    if (dig(request, 'words')) return { value: await context.answer(listAt(request, 'words'), scratch) }
    const given = listAt(request, 'arguments').map(String)
    const wantsJson = ['-j', '--json-output'].includes(given[0] ?? '')
    const value = await context.answer(given.slice(wantsJson ? 1 : 0).map(decode), scratch, textAt(request, 'cwd'))
    return { text: wantsJson || (typeof value !== 'string' && value !== null) ? stringifyJson(value) : (value ?? '') }
  } catch (error) {
    return { error: messageOf(error) }
  }
}

/** `@` marks JSON. Other text that starts with it, such as `@daily`, stays as it is. */
const decode = (word: string): Json => (word.startsWith('@') ? tryParseJson(word.slice(1), word) : word)
