import { InputError } from '../../values/input-error.js'
import { Float, type Value } from '../../values/value.js'

// Each scheme turns a version into a list that Python's ordering of lists puts in the right place.

const [LOWEST, HIGHEST] = [new Float(-Infinity), new Float(Infinity)]
const isDigits = (part: string): boolean => /^\d+$/.test(part)

function parts(text: string, pattern: RegExp, scheme: string): (string | undefined)[] {
  const match = pattern.exec(text)
  if (!match) throw new InputError(`'${text}' is not a valid ${scheme} version.`)
  return match.slice(1)
}

export const looseVersion = (text: string): Value[] =>
  text
    .split(/(\d+|[a-z]+|\.)/)
    .filter(part => part && part !== '.')
    .map(part => (isDigits(part) ? BigInt(part) : part))

function strictVersion(text: string): Value[] {
  const [major, minor, patch, stage, serial] = parts(text, /^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?\n?$/, 'strict')
  return [[major, minor, patch].map(part => BigInt(part ?? 0)), stage ?? 'final', BigInt(serial ?? 0)]
}

const NUMBER = String.raw`(0|[1-9]\d*)`
const LABEL = String.raw`(?:0|[1-9]\d*|\d*[a-z-][a-z\d-]*)`
const SEMANTIC = String.raw`^${NUMBER}\.${NUMBER}\.${NUMBER}(?:-(${LABEL}(?:\.${LABEL})*))?(?:\+[a-z\d-]+(?:\.[a-z\d-]+)*)?\n?$`

function semanticVersion(text: string): Value[] {
  const [major, minor, patch, early] = parts(text, new RegExp(SEMANTIC, 'i'), 'semantic')
  const labels = early?.split('.').map((label): Value => (isDigits(label) ? [0, BigInt(label)] : [1, label]))
  return [[major, minor, patch].map(part => BigInt(part ?? 0)), labels === undefined, labels ?? []]
}

const PEP440 =
  /^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?$/

function pythonVersion(text: string): Value[] {
  const [epoch, release = '', stage, serial, barePost, namedPost, dev, local] = parts(
    text.trim().toLowerCase(),
    PEP440,
    'PEP 440',
  )
  const post = barePost ?? namedPost
  const numbers = release.split('.').map(BigInt)
  while (numbers.at(-1) === 0n) numbers.pop()
  const unstaged = post === undefined && dev !== undefined ? LOWEST : HIGHEST
  return [
    BigInt(epoch ?? 0),
    numbers,
    stage ? [stage.startsWith('a') ? 0 : stage.startsWith('b') ? 1 : 2, BigInt(serial ?? 0)] : [unstaged],
    post === undefined ? LOWEST : BigInt(post),
    dev === undefined ? HIGHEST : BigInt(dev),
    local?.split(/[-_.]/).map(label => (isDigits(label) ? [1, BigInt(label)] : [0, label])) ?? [],
  ]
}

export const VERSION_SCHEMES = new Map([
  ['loose', looseVersion],
  ['strict', strictVersion],
  ['semver', semanticVersion],
  ['semantic', semanticVersion],
  ['pep440', pythonVersion],
])
