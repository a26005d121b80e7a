import { asDict, asList } from '../../module/coerce.js'
import { humanToBytes } from '../../templating/filters/sizes.js'
import { equal } from '../../templating/python/compare.js'
import { readFloat } from '../../templating/python/number-reading.js'
import { parseBoolean, toText } from '../../values/text.js'
import { Float, isDict, isInteger, typeName, type Dict, type Value } from '../../values/value.js'
import { listed } from '../model.js'

function numberOf(value: Value): number | undefined {
  if (value instanceof Float) return value.value
  if (isInteger(value) || typeof value === 'boolean') return Number(value)
  return typeof value === 'string' ? readFloat(value) : undefined
}

const textOf = (value: Value): string => (value === null ? '' : toText(value))
const jsonOf = (value: Value): Value | undefined =>
  typeof value === 'string' || Array.isArray(value) || isDict(value) ? value : undefined

/** For each type: what it is called, and the conversion, which gives undefined or throws if it cannot be made. */
const TYPES = new Map<string, [string, (value: Value) => Value | undefined]>([
  ['str', ['text', textOf]],
  ['path', ['a path', textOf]],
  ['bool', ['true or false', value => (value === null ? undefined : parseBoolean(value))]],
  ['int', ['a whole number', value => (isInteger(value) ? value : [numberOf(value)].find(Number.isInteger))]],
  ['float', ['a number', value => [numberOf(value)].map(each => (each === undefined ? each : new Float(each)))[0]]],
  ['list', ['a list', value => (value === null ? undefined : asList(value))]],
  ['dict', ['a mapping', asDict]],
  ['json', ['JSON', jsonOf]],
  ['jsonarg', ['JSON', jsonOf]],
  ['bytes', ['a size in bytes', value => humanToBytes(value)]],
  ['bits', ['a size in bits', value => humanToBytes(value, null, true)]],
])

interface Check {
  errors: string[]
  markSecret(value: Value): void
  /** The options that lead to the mapping at hand. */
  path: string[]
}

const isOn = (option: Dict, key: string): boolean => parseBoolean(option.get(key) ?? false) === true
const namesIn = (value: Value | undefined): string[] => listed(value).map(toText)
const optionsIn = (options: Dict): [string, Dict][] =>
  Array.from(options, ([name, option]) => [String(name), isDict(option) ? option : new Map()])

function report({ errors, path }: Check, problem: string): void {
  errors.push(path.length ? `${problem} found in ${path.join(' -> ')}` : problem)
}

/**
 * Everything that is wrong with `given`, by the `options` of an `argument_specs` entry. Unlike a module's own check,
 * this goes on past the first fault, and takes a null as a value.
 */
export function specErrors(options: Dict, given: Dict, markSecret: Check['markSecret']): string[] {
  const check: Check = { errors: [], markSecret, path: [] }
  checkMapping(new Map([['options', options]]), given, check)
  return check.errors
}

function checkMapping(owner: Dict, given: Dict, check: Check): void {
  const options = optionsIn(asDict(owner.get('options') ?? null) ?? new Map())
  const spellingsOf = ([name, option]: [string, Dict]): string[] => [name, ...namesIn(option.get('aliases'))]
  const values: Dict = new Map()
  for (const each of options) {
    const spelling = spellingsOf(each).findLast(name => given.has(name))
    if (spelling !== undefined) values.set(each[0], given.get(spelling) ?? null)
  }
  for (const group of listed(owner.get('mutually_exclusive')).map(namesIn))
    if (group.filter(name => values.has(name)).length > 1)
      report(check, `parameters are mutually exclusive: ${group.join('|')}`)
  for (const [name, option] of options)
    if (!values.has(name) && option.get('default') != null) values.set(name, option.get('default') ?? null)

  const missing = options.flatMap(([name, option]) => (isOn(option, 'required') && !values.has(name) ? name : []))
  if (missing.length) report(check, `missing required arguments: ${missing.sort().join(', ')}`)
  for (const [name, option] of options) {
    const value = values.get(name) ?? (isOn(option, 'apply_defaults') ? new Map() : values.get(name))
    if (value !== undefined) values.set(name, checkOption(name, option, value, check))
  }
  checkRequirements(owner, values, check)

  const known = options.flatMap(spellingsOf)
  const strays = [...given.keys()].map(String).filter(name => !known.includes(name))
  const whole = strays.sort().map(name => [...check.path, name].join('.'))
  if (strays.length) check.errors.push(`${whole.join(', ')}. Supported parameters include: ${known.sort().join(', ')}.`)
}

/** Gives the value as converted. */
function checkOption(name: string, option: Dict, given: Value, check: Check): Value {
  const isSecret = isOn(option, 'no_log')
  if (isSecret) check.markSecret(given)
  const mayBeNull = !isOn(option, 'required') && option.get('default') == null
  const value = given === null && mayBeNull ? null : convert(`'${name}'`, option.get('type') ?? 'str', given, check)
  if (value === undefined) return given
  const elements = option.get('elements')
  const items = Array.isArray(value)
    ? value.map(item => (elements ? convert(`each item of '${name}'`, elements, item, check) : item))
    : [value]

  const choices = option.get('choices')
  if (Array.isArray(choices)) {
    const wrong = items.flatMap(item => (item === undefined || isChoice(item, choices) ? [] : [toText(item)]))
    const got = isSecret ? 'another' : wrong.join(', ')
    if (wrong.length) report(check, `value of ${name} must be one of: ${choices.map(toText).join(', ')}, got: ${got}`)
  }
  if (isDict(option.get('options')))
    for (const item of items) if (isDict(item)) checkMapping(option, item, { ...check, path: [...check.path, name] })
  return value
}

function convert(subject: string, type: Value, value: Value, check: Check): Value | undefined {
  const [wanted, conversion] = TYPES.get(toText(type)) ?? []
  if (!conversion) return value
  try {
    const converted = conversion(value)
    if (converted !== undefined) return converted
  } catch {
    // Its own message would quote the value, which may be a secret.
  }
  report(check, `${subject} must be ${wanted}, and this ${typeName(value)} cannot be converted to one`)
  return undefined
}

/** YAML turns a bare `yes` or `no` into a boolean, though the choice is a word. */
const isChoice = (value: Value, choices: Value[]): boolean =>
  choices.some(
    choice =>
      equal(choice, value) || ((value === 'True' || value === 'False') && parseBoolean(choice) === (value === 'True')),
  )

function checkRequirements(owner: Dict, values: Dict, check: Check): void {
  const absent = (names: string[]): string[] => names.filter(name => !values.has(name))
  for (const group of listed(owner.get('required_together')).map(namesIn))
    if (![0, group.length].includes(absent(group).length))
      report(check, `parameters are required together: ${group.join(', ')}`)
  for (const group of listed(owner.get('required_one_of')).map(namesIn))
    if (absent(group).length === group.length) report(check, `one of the following is required: ${group.join(', ')}`)
  for (const [name = null, value = null, needed, isOneEnough] of listed(owner.get('required_if')).map(listed)) {
    const [actual, missing] = [values.get(toText(name)), absent(namesIn(needed))]
    const isMet = isOneEnough ? missing.length < namesIn(needed).length : missing.length === 0
    if (actual !== undefined && equal(actual, value) && !isMet)
      report(check, `${toText(name)} is ${toText(value)}, which needs ${missing.join(isOneEnough ? ' or ' : ' and ')}`)
  }
  for (const [name, needed] of asDict(owner.get('required_by') ?? null) ?? []) {
    const missing = namesIn(needed).filter(each => values.get(each) == null)
    if (values.get(name) != null && missing.length) report(check, `${String(name)} needs ${missing.join(' and ')}`)
  }
}
