import type { Library } from '../callable.js'
import { DICTIONARY_FILTERS } from './dictionaries.js'
import { ENCODING_FILTERS } from './encoding.js'
import { LIST_FILTERS } from './lists.js'
import { LOGIC_FILTERS } from './logic.js'
import { NUMBER_FILTERS } from './numbers.js'
import { PATH_FILTERS } from './paths.js'
import { REGEX_FILTERS } from './regex.js'
import { SELECTION_FILTERS } from './selection.js'
import { SERIALISING_FILTERS } from './serialising.js'
import { TEXT_FILTERS } from './text.js'

export const FILTERS: Library = {
  ...DICTIONARY_FILTERS,
  ...ENCODING_FILTERS,
  ...LIST_FILTERS,
  ...LOGIC_FILTERS,
  ...NUMBER_FILTERS,
  ...PATH_FILTERS,
  ...REGEX_FILTERS,
  ...SELECTION_FILTERS,
  ...SERIALISING_FILTERS,
  ...TEXT_FILTERS,
}
