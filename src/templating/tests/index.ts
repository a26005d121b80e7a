import type { Library } from '../callable.js'
import { COMPARISON_TESTS } from './comparisons.js'
import { RESULT_TESTS } from './results.js'
import { TEXT_TESTS } from './text.js'
import { TYPE_TESTS } from './types.js'
import { VERSION_TESTS } from './version.js'

export const TESTS: Library = { ...COMPARISON_TESTS, ...RESULT_TESTS, ...TEXT_TESTS, ...TYPE_TESTS, ...VERSION_TESTS }
