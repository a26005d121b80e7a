import { isUtf8 } from 'node:buffer'
import fs from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import { withScratchFolder } from '../../../machine/files/scratch.js'
import { splitWords } from '../../../machine/processes/command-line.js'
import type { Finished } from '../../../machine/processes/processes.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError, errorCode, reasonOf } from '../../../values/input-error.js'
import { listAt, objectAt, stringifyJson, textAt, type Json, type JsonObject } from '../../../values/json.js'
import { countDown } from '../../builtin/sleep.js'
import type { ScriptCall } from '../plan/scripts.js'
import { withCtxCommand } from './ctx-server.js'
import { ScriptContext } from './ctx.js'
import type { Deployment } from './deployment.js'

/** Cloudify's defaults, for a script that asks to be tried again. */
const RETRIES = 60
const RETRY_SECONDS = 15
const LINES_SHOWN = 20

/** For each instance, the last relationship script that has it as its target. */
const turns = new WeakMap<object, Promise<unknown>>()

/** Runs a script until it succeeds, and gives what it read through `ctx`. In check mode it only says that it would. */
export async function runScript(id: string, call: ScriptCall, deployment: Deployment): Promise<string[]> {
  const { ctx, state } = deployment
  deployment.announce(id, `${call.key} runs ${call.script}`)
  if (ctx.checkMode) {
    for (const each of [id, call.target ?? id]) deployment.partial.add(each)
    return []
  }
  // From here on it may have made something, so an uninstall has to know of the instance.
  await state.save()
  const run = (): Promise<string[]> => withRetries(id, call, deployment)
  const target = state.records.get(call.target ?? '')
  if (!target) return run()
  // Scripts that add to a list of their common target would lose each other's items.
  const turn = (turns.get(target) ?? Promise.resolve()).then(run, run)
  turns.set(target, turn)
  return turn
}

async function withRetries(id: string, call: ScriptCall, deployment: Deployment): Promise<string[]> {
  const { ctx, state } = deployment
  for (let attempt = 0; ; attempt++) {
    ctx.progress(`${id}: ${call.key}`)
    const context = new ScriptContext(id, call, attempt, deployment)
    // What it stored before it failed is how its next run knows what exists.
    const { rc, stdout, stderr } = await launch(call, context, deployment).finally(() => state.save())
    const { verdict } = context
    if (rc === 0 && !verdict) return [...context.reads].sort()

    const allowed = verdict?.kind === 'abort' ? 0 : (call.max_retries ?? (verdict ? RETRIES : 0))
    if (attempt >= (allowed < 0 ? RETRIES : allowed)) {
      const output = (stderr.trim() || stdout.trim() || context.lastLogged).split('\n').slice(-LINES_SHOWN).join('\n')
      // From a space on: half a secret would not be recognised.
      const end = output.length > 4000 ? output.slice(-4000).replace(/^\S*\s*/, '') : output
      const reason = verdict?.message ?? `status ${rc}${end && `: ${end}`}`
      throw new InputError(`${call.script} (${call.key}) failed${attempt ? ` ${attempt + 1} times` : ''}: ${reason}`)
    }
    await countDown(
      ctx,
      verdict?.seconds ?? call.retry_interval ?? RETRY_SECONDS,
      `${id}: ${call.key} is to be tried again`,
    )
  }
}

/** Text loses its byte order mark and carriage returns, which no shell can read. */
export function scriptContent(file: string, { files }: ModuleContext): Buffer {
  const content = files.readSource(file)
  if (!isUtf8(content) || content.includes(0)) return content
  const text = content.toString().replace(/^\uFEFF/, '')
  return Buffer.from(text.replaceAll('\r\n', '\n'))
}

function launch(call: ScriptCall, context: ScriptContext, { ctx, folder }: Deployment): Promise<Finished> {
  const source = path.resolve(folder, call.script)
  const { process: settings, script_path: _, ...inputs } = call.inputs
  return withScratchFolder(async scratch => {
    const content = scriptContent(source, ctx)
    const copy = path.join(scratch, 'script', path.basename(source))
    fs.mkdirSync(path.dirname(copy))
    fs.writeFileSync(copy, content, { mode: 0o700 })
    const [program = '', ...args] = [
      ...interpreterOf(source, content, textAt(settings, 'command_prefix'), ctx),
      copy,
      ...listAt(settings, 'args').map(asText),
    ]
    const cwd = path.resolve(folder, textAt(settings, 'cwd') ?? '.')
    return withCtxCommand(context, scratch, ctx.env, own => {
      const env = environmentOf({ ...inputs, ...call.spellings, ...objectAt(settings, 'env') })
      // An input may be called PATH, and `ctx` has to be found all the same.
      const PATH = env.PATH ? `${own.PATH?.split(path.delimiter)[0]}${path.delimiter}${env.PATH}` : own.PATH
      return ctx.processes.run(program, args, { cwd, env: { ...env, ...own, PATH } }).catch((error: unknown) => {
        if (!errorCode(error) || ctx.signal.aborted) throw error
        throw new InputError(`Cannot start ${program} in ${cwd} for ${call.script}: ${reasonOf(error)}.`)
      })
    })
  })
}

function interpreterOf(source: string, content: Buffer, prefix: string | undefined, ctx: ModuleContext): string[] {
  const words = splitWords(prefix ?? '')
  if (/\.py$/i.test(source) && (words.length === 0 || /python[\d.]*$/.test(words.at(-1) ?? ''))) {
    const runner = fileURLToPath(new URL('blueprint_ctx.py', import.meta.url))
    return [...(words.length ? words : ['python3']), '-B', runner, source]
  }
  if (words.length || content.includes(0)) return words
  const [, interpreter, argument] = /^#![ \t]*(\S+)[ \t]*(.*)/.exec(content.toString()) ?? []
  if (interpreter) return argument?.trim() ? [interpreter, argument.trim()] : [interpreter]
  return [ctx.files.stat('/bin/bash') ? '/bin/bash' : '/bin/sh']
}

const asText = (value: Json | undefined): string =>
  typeof value === 'string' ? value : value === null ? '' : stringifyJson(value)

function environmentOf(values: JsonObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => {
      if (/[=\0]/.test(name) || asText(value).includes('\0'))
        throw new InputError(`The input '${name}' cannot be an environment variable: it has a NUL, or = in its name.`)
      return [name, asText(value)]
    }),
  )
}
