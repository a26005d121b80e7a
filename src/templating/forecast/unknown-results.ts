import { memberOf } from '../../values/members.js'
import { MAY_COME, type Unknowns } from '../../values/unknowns.js'
import { isDict, type Value } from '../../values/value.js'
import { Callable, type Call } from '../engine.js'

/** A command line whose output is another each time. */
export const VARYING_COMMAND =
  /\b(date|rand|u?random|uuid(gen)?|pwgen|mkpasswd|htpasswd|mktemp|shuf|gen(p?key|rsa)|ssh-keygen|token_(hex|urlsafe))\b/i

/** The functions whose result varies, each with the argument that fixes it. */
const VARYING: [label: RegExp, position?: number, keyword?: string][] = [
  [/^now\(\)$/],
  [/^The filter '(.*\.)?random'$/, 3, 'seed'],
  [/^The filter '(.*\.)?(shuffle|random_mac)'$/, 1, 'seed'],
  [/^The filter '(.*\.)?(password_hash|vault)'$/, 2, 'salt'],
  [/^The filter '(.*\.)?strftime'$/, 1, 'second'],
  [/^The lookup '(.*\.)?random_\w+'$/, Infinity, 'seed'],
]

/** The value that each method was read from. */
const owners = new WeakMap<Callable, Value>()

/** Notes the result of a filter, lookup, method or global function, if the real run's will be another. */
export function noteCall(unknowns: Unknowns, callable: Callable, label: string, call: Call, result: Value): void {
  const { args, kwargs } = call
  const varies = VARYING.some(
    ([name, position = Infinity, keyword = '']) => name.test(label) && (args[position] ?? kwargs.get(keyword)) == null,
  )
  const runsCommand = /^The lookup '(.*\.)?(pipe|lines)'$/.test(label)
  if (varies || (runsCommand && args.some(each => typeof each === 'string' && VARYING_COMMAND.test(each))))
    return unknowns.add(result)
  // Such a function only hands members on, though it may render them on the way.
  const isContainer = isDict(result) || Array.isArray(result)
  if (callable.depth < Infinity && isContainer && !args.some(each => unknowns.isBlank(each))) return
  const owner = owners.get(callable)
  // A macro has no label, and its body has been followed already.
  if (label) unknowns.derive([...(owner === undefined ? [] : [owner]), ...args, ...kwargs.values()], result)
}

/** The same for a member that is read. */
export function noteMember(unknowns: Unknowns, object: Value, key: Value, member: Value): void {
  // A would-be object has no version, and nothing yet that its controller reports.
  const isWouldBe = memberOf(object, 'kind') && !memberOf(memberOf(object, 'metadata'), 'resourceVersion')
  const lacksStatus = key === 'status' && Boolean(isWouldBe)
  unknowns.hasBlanks ||= lacksStatus
  const isIncomplete = lacksStatus || memberOf(object, 'skipped') || memberOf(object, 'forecast') === 'unknown'
  if (member instanceof Object && (isIncomplete || (object instanceof Object && MAY_COME.has(object))))
    MAY_COME.add(member)
  if (member instanceof Callable) owners.set(member, object)
  else if (isDict(object) && object.has('iso8601_micro')) unknowns.add(member)
  else if (typeof key === 'number' && unknowns.isIn(key) && Array.isArray(object)) unknowns.add(member)
  else if (!isDict(object) && !Array.isArray(object)) unknowns.derive([object], member)
}
