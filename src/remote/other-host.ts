import { untilAborted } from '../machine/until-aborted.js'
import type { OtherHost } from '../machine/other-host.js'
import { InputError } from '../values/input-error.js'
import { LIMITS } from '../values/limits.js'
import type { Agents, Launch } from './agents.js'
import { serveThrough } from './tunnel.js'

interface Use {
  /** The task's `environment`. */
  env: Record<string, string>
  cwd: string | undefined
  signal: AbortSignal
}

type Reply = { value: unknown } | { error: string }

/**
 * Lends an agent's host to work that runs in this process. The far end is worker/host.py, whose one call lasts as long
 * as the work. If the pipe breaks, the work's signal aborts, so that it repeats nothing, and Unreachable is thrown.
 */
export async function withOtherHost<Result>(
  agents: Agents,
  launch: Launch,
  { env, cwd, signal: outer }: Use,
  work: (host: OtherHost, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const lost = new AbortController()
  const signal = AbortSignal.any([outer, lost.signal])
  const waiting: ((reply: Reply) => void)[] = []
  const unsent: (object | null)[] = []
  let send = (request: object | null): void => void unsent.push(request)
  const stream = {
    open: (sender: typeof send) => {
      send = sender
      for (const request of unsent) sender(request)
    },
    receive: (reply: Reply) => waiting.shift()?.(reply),
  }
  const { host: name, connection } = launch.target
  const task = { call: 'host.attend', args: { env, cwd: cwd ?? null } }
  agents.run(launch, { key: 'host', task, acceptsStale: true }, { signal: outer, stream }).then(
    answer => lost.abort(new InputError(`Python on ${name} ended. ${'error' in answer ? answer.error : ''}`.trim())),
    (error: unknown) => lost.abort(error),
  )
  const ask = async <Value>(request: string, args: object): Promise<Value> => {
    const answered = new Promise<Reply>(resolve => waiting.push(resolve))
    send({ name: request, args })
    const reply = await untilAborted(answered, signal)
    if ('error' in reply) throw new InputError(`On ${name}: ${reply.error}.`)
    return reply.value as Value
  }
  const host: OtherHost = {
    name,
    isThisMachine: connection.kind === 'local',
    key: JSON.stringify(launch),
    survey: (programs, users) => ask('survey', { programs, users }),
    read: names => ask('read', { names, limit: LIMITS.fileBytes }),
    remove: files => ask('remove', { files }),
    run: (program, data = '') => ask('run', { program, data }),
    serve: (program, socket, onOutput) => serveThrough(agents, launch, program, socket, onOutput),
  }
  try {
    const result = await work(host, signal)
    if (!outer.aborted) lost.signal.throwIfAborted()
    return result
  } finally {
    send(null)
  }
}
