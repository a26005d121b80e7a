import type { Library } from '../callable.js'
import { COMBINATION_FILTERS } from './combinations.js'
import { COMMENT_FILTERS } from './comment.js'
import { COMMUNITY_FILTERS } from './community.js'
import { DATE_FILTERS } from './dates.js'
import { DICTIONARY_FILTERS } from './dictionaries.js'
import { ENCODING_FILTERS } from './encoding.js'
import { HTML_FILTERS } from './html.js'
import { KUBERNETES_FILTERS } from './kubernetes.js'
import { LIST_FILTERS } from './lists.js'
import { LOGIC_FILTERS } from './logic.js'
import { NUMBER_FILTERS } from './numbers.js'
import { PATH_FILTERS } from './paths.js'
import { RANDOM_FILTERS } from './random.js'
import { REGEX_FILTERS } from './regex.js'
import { SELECTION_FILTERS } from './selection.js'
import { SERIALISING_FILTERS } from './serialising.js'
import { SET_FILTERS } from './sets.js'
import { SIZE_FILTERS } from './sizes.js'
import { TEXT_FILTERS } from './text.js'
import { URL_FILTERS } from './urls.js'

export const FILTERS: Library = {
  ...COMBINATION_FILTERS,
  ...COMMENT_FILTERS,
  ...COMMUNITY_FILTERS,
  ...DATE_FILTERS,
  ...DICTIONARY_FILTERS,
  ...ENCODING_FILTERS,
  ...HTML_FILTERS,
  ...KUBERNETES_FILTERS,
  ...LIST_FILTERS,
  ...LOGIC_FILTERS,
  ...NUMBER_FILTERS,
  ...PATH_FILTERS,
  ...RANDOM_FILTERS,
  ...REGEX_FILTERS,
  ...SELECTION_FILTERS,
  ...SERIALISING_FILTERS,
  ...SET_FILTERS,
  ...SIZE_FILTERS,
  ...TEXT_FILTERS,
  ...URL_FILTERS,
}
