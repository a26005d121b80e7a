import type { Library } from '../callable.js'
import { COMMUNITY_FILTERS } from './community.js'
import { COMBINATION_FILTERS } from './data/combinations.js'
import { DICTIONARY_FILTERS } from './data/dictionaries.js'
import { LIST_FILTERS } from './data/lists.js'
import { SELECTION_FILTERS } from './data/selection.js'
import { SERIALISING_FILTERS } from './data/serialising.js'
import { SET_FILTERS } from './data/sets.js'
import { DATE_FILTERS } from './dates.js'
import { KUBERNETES_FILTERS } from './kubernetes.js'
import { LOGIC_FILTERS } from './logic.js'
import { withNeeds } from './needs.js'
import { NUMBER_FILTERS } from './numbers.js'
import { RANDOM_FILTERS } from './random.js'
import { SIZE_FILTERS } from './sizes.js'
import { COMMENT_FILTERS } from './text/comment.js'
import { ENCODING_FILTERS } from './text/encoding.js'
import { HTML_FILTERS } from './text/html.js'
import { PATH_FILTERS } from './text/paths.js'
import { REGEX_FILTERS } from './text/regex.js'
import { TEXT_FILTERS } from './text/text.js'
import { URL_FILTERS } from './text/urls.js'

export const FILTERS: Library = withNeeds({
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
})
