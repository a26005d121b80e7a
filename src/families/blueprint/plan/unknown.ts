import { stringifyJson, type Json } from '../../../values/json.js'

/** Stands for a value that only running will give. It is text, so that it survives `concat` and templates. */
export const UNKNOWN = '(not known yet)'

export const holdsUnknown = (value: Json | undefined): boolean => stringifyJson(value).includes(UNKNOWN)
