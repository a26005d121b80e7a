import type { Attempt } from '../../kube/interceptor.js'
import { allocatedPaths } from '../../kube/object/allocated-fields.js'
import type { Target } from '../../kube/object/resource.js'
import { learnCredentials } from '../../module/secrets/learn-values.js'
import type { Secrets } from '../../module/secrets/secrets.js'
import type { Path } from '../../values/json-edit.js'
import { dig, objectAt, stringifyJson, textAt, type Json, type JsonObject } from '../../values/json.js'
import { membersOf, scalarsIn } from '../../values/members.js'
import type { Unknowns } from '../../values/unknowns.js'
import { contentOf } from './fields.js'
import type { Grade } from './format.js'

/** One write that changed an object. `after` is missing for a delete, `before` for a create. */
export interface Step {
  target: Target
  before?: JsonObject | undefined
  after?: JsonObject | undefined
  /** The request's body. */
  sent?: JsonObject | undefined
}

/** All that a forecast did to one object. */
export interface History {
  target: Target
  /** As the cluster has it. */
  stored: JsonObject | undefined
  steps: Step[]
  /** Where the server chose a value, and will choose another. */
  allocated: Path[]
  unknowns: Unknowns
  grade: Grade
  task?: string | undefined
  isHidden: boolean
  isPruned: boolean
  mayGainDefaults: boolean
}

const TIME = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)/g

/** What the server or a module chose, and later tasks may repeat. */
export function noteChosenValues(
  history: History,
  { target, write, live }: Attempt,
  after: JsonObject,
  began: number,
): void {
  const sent = objectAt(write.body)
  const isFresh = (path: (string | number)[]): boolean =>
    stringifyJson(dig(live, ...path)) !== stringifyJson(dig(after, ...path))
  const allocated = allocatedPaths({ ...sent, kind: after.kind }, live, after).filter(
    path => isFresh(path) && !/^(managedFields|resourceVersion)$|job-name$/.test(String(path.at(-1))),
  )
  const asked = Array.isArray(write.body) ? stringifyJson(write.body) : ''
  const chosen = allocated.filter(path => !asked.includes(stringifyJson(dig(after, ...path))))
  history.allocated.push(...chosen)
  history.unknowns.add(chosen.map(path => dig(after, ...path)))
  const { name } = history.target
  if (!target.name) {
    const prefix = textAt(sent, 'metadata', 'generateName')?.slice(0, 58) ?? ''
    history.unknowns.add(name.startsWith(prefix) ? name.slice(prefix.length) : name)
  }
  const content = contentOf(target, after)
  for (const [time] of stringifyJson(content).matchAll(TIME))
    if (Date.parse(time) >= began - 1000 && Date.parse(time) <= Date.now() + 1000) history.unknowns.add(time)
  // `append_hash` and kustomize name an object after its data.
  const hash =
    /^(ConfigMap|Secret)$/.test(target.resource.kind) && /-([2456789bcdfghkmt]{10}|[\da-f]{10})$/.exec(name)?.[1]
  const data = [...scalarsIn(content.data)].flatMap(([, text]) => [text, Buffer.from(text, 'base64').toString()])
  if (hash && history.unknowns.isIn(data)) history.unknowns.add(hash)
}

/** A plan is passed around more than a log is, so whatever is named like a credential is hidden too. */
export function learnCredentialsOf({ stored, steps }: History, secrets: Secrets): void {
  const learnVariables = (value: Json | undefined): void => {
    const [name, text] = [textAt(value, 'name'), textAt(value, 'value')]
    if (name && text) learnCredentials(secrets, { [name]: text })
    for (const [, member] of membersOf(value)) learnVariables(member as Json)
  }
  for (const object of [stored, ...steps.map(step => step.after)]) {
    // A Secret's values are hidden by their place.
    if (object?.kind !== 'Secret') learnCredentials(secrets, [object?.data, object?.spec])
    learnVariables(object?.spec)
  }
}
