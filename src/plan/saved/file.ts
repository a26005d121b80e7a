import { createHash, randomBytes } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import { InputError, reasonOf } from '../../values/input-error.js'
import { writeJsonValue } from '../../values/json-writer.js'
import {
  canonicalJson,
  fromJson,
  isObject,
  parseJson,
  stringifyJson,
  type Json,
  type JsonObject,
} from '../../values/json.js'
import { PLAN_FORMAT, PLAN_VERSION, type Plan } from './format.js'

const AGAIN = 'Make a new one with --check --save-plan.'

const checksumOf = (plan: JsonObject): string => createHash('sha256').update(canonicalJson(plan)).digest('hex')

/** Removes an older plan. Any other file is refused, and so is a folder that cannot be written. */
export function makeWayForPlan(file: string): void {
  try {
    fs.accessSync(path.dirname(file), fs.constants.W_OK)
    const stats = fs.statSync(file, { throwIfNoEntry: false })
    if (
      !file ||
      (stats && (!stats.isFile() || (stats.size > 0 && !fs.readFileSync(file).includes(`"${PLAN_FORMAT}"`))))
    )
      throw new Error('something else than a plan is there. Choose another name, or remove it')
    fs.rmSync(file, { force: true })
  } catch (error) {
    throw new InputError(`The plan cannot be saved as ${file}: ${reasonOf(error)}.`)
  }
}

/** The file appears whole, or not at all. */
export function writePlan(file: string, plan: Plan): void {
  const content = parseJson(stringifyJson(plan as unknown as Json)) as JsonObject
  const draft = `${file}.${randomBytes(6).toString('hex')}.tmp`
  try {
    fs.writeFileSync(
      draft,
      `${writeJsonValue(fromJson({ ...content, checksum: checksumOf(content) }), { indent: ' ' })}\n`,
      { flush: true },
    )
    fs.renameSync(draft, file)
  } catch (error) {
    fs.rmSync(draft, { force: true })
    throw new InputError(`The plan cannot be saved as ${file}: ${reasonOf(error)}.`)
  }
}

export function readPlan(file: string): Plan {
  const { checksum, ...plan } = contentOf(file)
  if (plan.format !== PLAN_FORMAT) throw new InputError(`${file} is not a saved plan. ${AGAIN}`)
  if (typeof plan.version === 'number' && plan.version > PLAN_VERSION)
    throw new InputError(
      `${file} is a plan of version ${plan.version}, and this trueup reads version ${PLAN_VERSION}. Upgrade trueup, or make the plan again with this one.`,
    )
  if (checksum !== checksumOf(plan)) throw new InputError(`The plan ${file} is damaged, or has been edited. ${AGAIN}`)
  return plan as unknown as Plan
}

function contentOf(file: string): JsonObject {
  let text: string
  try {
    text = fs.readFileSync(file, 'utf8')
  } catch (error) {
    throw new InputError(`The plan ${file} cannot be read: ${reasonOf(error)}.`)
  }
  try {
    const content = parseJson(text.replace(/^\uFEFF/, ''))
    return isObject(content) ? content : {}
  } catch {
    throw new InputError(`${file} is damaged, or is not a saved plan: it is not valid JSON. ${AGAIN}`)
  }
}
