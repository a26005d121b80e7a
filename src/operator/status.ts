import { objectsAt, textAt, type JsonObject } from '../values/json.js'

export type Verdict = { state: 'running' } | { state: 'succeeded' | 'failed'; message?: string; result?: JsonObject }

type Wanted = Record<string, JsonObject | undefined>

export const conditionsOf = (resource: JsonObject): JsonObject[] => objectsAt(resource, 'status', 'conditions')

/** The generation that the conditions speak of. A CRD's schema may drop it. */
export const observedGenerationOf = (resource: JsonObject): unknown =>
  conditionsOf(resource).find(each => each.type === 'Running')?.observedGeneration

/** ansible-operator's three conditions, set among the resource's others. */
export function withVerdict(
  conditions: JsonObject[],
  verdict: Verdict,
  generation: number | undefined,
  now: Date,
): JsonObject[] {
  const wanted = wantedBy(verdict, conditions)
  const time = now.toISOString().replace(/\.\d+/, '')
  const settle = (type: string, old?: JsonObject): JsonObject => {
    const { status, ...rest } = wanted[type] ?? {}
    const lastTransitionTime = (old?.status === status && textAt(old, 'lastTransitionTime')) || time
    return { type, status, lastTransitionTime, ...rest, observedGeneration: generation }
  }
  const types = conditions.map(each => textAt(each, 'type') ?? '')
  return [
    ...conditions.map((each, at) => (Object.hasOwn(wanted, types[at] ?? '') ? settle(types[at] ?? '', each) : each)),
    ...Object.keys(wanted).flatMap(type => (types.includes(type) ? [] : [settle(type)])),
  ]
}

function wantedBy(verdict: Verdict, conditions: JsonObject[]): Wanted {
  const off = { status: 'False', reason: '', message: '' }
  if (verdict.state === 'running') {
    const Running = { status: 'True', reason: 'Running', message: 'Running reconciliation' }
    return conditions.some(each => each.type === 'Successful') ? { Successful: off, Running } : { Running }
  }
  const { message, result: ansibleResult } = verdict
  if (verdict.state === 'failed')
    return { Running: off, Failure: { status: 'True', reason: 'Failed', message, ansibleResult }, Successful: off }
  return {
    Failure: off,
    Running: { status: 'True', reason: 'Successful', message: 'Awaiting next reconciliation', ansibleResult },
    Successful: { status: 'True', reason: 'Successful', message: 'Last reconciliation succeeded' },
  }
}

/** Whether stored conditions say this already. A field that the server has dropped cannot be made to say it. */
export const saysAlready = (stored: JsonObject[], wanted: JsonObject[]): boolean =>
  stored.length === wanted.length &&
  stored.every((each, at) =>
    ['type', 'status', 'reason', 'message', 'observedGeneration'].every(
      key => each[key] === undefined || each[key] === wanted[at]?.[key],
    ),
  )
