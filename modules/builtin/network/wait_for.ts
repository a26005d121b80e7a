import fs from 'node:fs'
import { describePath } from '../../../src/families/builtin/files/facts.js'
import { countDown, sleep } from '../../../src/families/builtin/sleep.js'
import { TCP_STATES, countConnections, probePort } from '../../../src/families/builtin/sockets.js'
import { isAccessible } from '../../../src/machine/files/reader.js'
import { defineModule, type ModuleContext } from '../../../src/module/define.js'
import { ModuleFailure } from '../../../src/module/failure.js'
import type { ArgumentSchema, Arguments } from '../../../src/module/schema.js'
import { compilePattern } from '../../../src/values/python/regex.js'

const ARGUMENTS = {
  host: { type: 'str', default: '127.0.0.1', description: 'Whose port to try.' },
  port: { type: 'int', description: 'The TCP port to wait for.' },
  path: { type: 'path', description: 'The file to wait for.' },
  state: {
    type: 'str',
    default: 'started',
    choices: ['absent', 'drained', 'present', 'started', 'stopped'],
    description: 'started and present mean the same. drained waits until a local port has no connections.',
  },
  search_regex: { type: 'str', description: 'What the file must hold, or the port must say.' },
  timeout: {
    type: 'int',
    default: 300,
    description: 'Seconds until it fails. With no port or path, how long to sleep.',
  },
  delay: { type: 'int', default: 0, description: 'Seconds before the first try.' },
  sleep: { type: 'int', default: 1, description: 'Seconds between tries.' },
  connect_timeout: { type: 'int', default: 5, description: 'Seconds that one try to connect may take.' },
  msg: { type: 'str', description: 'The message to fail with.' },
  active_connection_states: {
    type: 'list',
    elements: 'str',
    choices: TCP_STATES,
    default: [...TCP_STATES],
    description: 'The connections that count, for drained.',
  },
  exclude_hosts: { type: 'list', elements: 'str', description: 'Whose connections do not count, for drained.' },
} as const satisfies ArgumentSchema

type WaitArguments = Arguments<typeof ARGUMENTS>

interface Check {
  subject: string
  isMet(remainingMs: number): boolean | RegExpExecArray | null | Promise<boolean>
}

export default defineModule({
  name: 'wait_for',
  summary: 'Wait for a port or a file',
  arguments: ARGUMENTS,
  supportsCheckMode: false,
  returns: {
    elapsed: 'The seconds that it waited.',
    match_groups: 'The groups of search_regex in the file. match_groupdict has those with names.',
  },
  examples: `
- wait_for:
    port: 8080
    timeout: 30`,

  async run(args, ctx) {
    const { state, port = null, path = null, search_regex = null } = args
    const problem = problemWith(args)
    if (problem) throw new ModuleFailure(problem, { elapsed: 0 })
    const check = args.path ? fileCheck(ctx, args.path, args) : args.port ? portCheck(ctx, args.port, args) : undefined
    const start = performance.now()
    const elapsed = (): number => Math.floor((performance.now() - start) / 1000)
    const remaining = (): number => start + args.timeout * 1000 - performance.now()

    await countDown(ctx, args.delay + (check ? 0 : args.timeout), 'Waiting')
    let outcome
    while (check && !(outcome = await check.isMet(Math.max(remaining(), 100)))) {
      if (remaining() <= 0)
        throw new ModuleFailure(args.msg || `Timeout when waiting for ${check.subject}`, { elapsed: elapsed() })
      ctx.progress(`Waiting for ${check.subject}`)
      await sleep(Math.min(args.sleep * 1000, remaining()), ctx.signal)
    }

    const match = Array.isArray(outcome) ? outcome : undefined
    const named = Object.entries(match?.groups ?? {}).map(([name, text]) => [name, text ?? null])
    const groups = {
      match_groups: match?.slice(1).map(text => text ?? null) ?? [],
      match_groupdict: Object.fromEntries(named),
    }
    return {
      state,
      port,
      path,
      search_regex,
      ...groups,
      elapsed: elapsed(),
      ...(path && (await describePath(ctx, path))),
    }
  },
})

function problemWith({ port, path, state, exclude_hosts }: WaitArguments): string | undefined {
  if (port && path) return 'port and path parameter can not both be passed to wait_for'
  if (port && (port < 0 || port > 65535)) return `port must be between 1 and 65535, but it is ${port}.`
  if ((state === 'drained' && !port) || (state === 'stopped' && path))
    return `state=${state} should only be used for checking a port in the wait_for module`
  return exclude_hosts && state !== 'drained' ? 'exclude_hosts should only be with state=drained' : undefined
}

function fileCheck({ files }: ModuleContext, path: string, { state, search_regex }: WaitArguments): Check {
  if (state === 'absent') return { subject: `${path} to be absent.`, isMet: () => !files.stat(path) }
  if (!search_regex) return { subject: `file ${path}`, isMet: () => Boolean(files.stat(path)) }
  const pattern = compilePattern(search_regex, { multiline: true })
  const file = files.locate(path)
  return {
    subject: `search string ${search_regex} in ${path}`,
    isMet: () =>
      Boolean(files.stat(path)?.isFile()) &&
      isAccessible(file, fs.constants.R_OK) &&
      pattern.exec(fs.readFileSync(file, 'utf8')),
  }
}

function portCheck({ signal }: ModuleContext, port: number, args: WaitArguments): Check {
  const { host, state, search_regex, active_connection_states: states, exclude_hosts: excluded = [] } = args
  const address = `${host}:${port}`
  const probe = { host, port, signal, connectMs: args.connect_timeout * 1000 }
  if (state === 'drained')
    return {
      subject: `${address} to drain`,
      isMet: async () => (await countConnections(host, port, states, excluded)) === 0,
    }
  if (state === 'stopped' || state === 'absent')
    return { subject: `${address} to stop.`, isMet: async () => !(await probePort(probe)) }
  const pattern = search_regex ? compilePattern(search_regex, { multiline: true }) : undefined
  return {
    subject: pattern ? `search string ${search_regex} in ${address}` : address,
    isMet: withinMs =>
      probePort({
        ...probe,
        connectMs: Math.min(probe.connectMs, withinMs),
        greeting: pattern && { pattern, withinMs },
      }),
  }
}
