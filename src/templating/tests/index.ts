import type { Library } from '../callable.js'
import { COMPARISON_TESTS } from './comparisons.js'
import { RESULT_TESTS } from './results.js'
import { TYPE_TESTS } from './types.js'

export const TESTS: Library = { ...COMPARISON_TESTS, ...RESULT_TESTS, ...TYPE_TESTS }
