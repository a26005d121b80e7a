import { lines, pipe } from './commands.js'
import { csvfile, ini } from './csv-and-ini.js'
import type { Lookup } from './define.js'
import { file, fileglob, template, unvault } from './files.js'
import { firstFound } from './first-found.js'
import { dict, flattened, indexedItems, items, list, nested, randomChoice, subelements, together } from './lists.js'
import { password } from './password.js'
import { randomString } from './random-string.js'
import { sequence } from './sequence.js'
import { env, varnames, vars } from './variables.js'

export const LOOKUPS = new Map<string, Lookup>([
  ['config', async (...call) => (await import('./config.js')).config(...call)],
  ['csvfile', csvfile],
  ['dict', dict],
  ['env', env],
  ['file', file],
  ['fileglob', fileglob],
  ['first_found', firstFound],
  ['flattened', flattened],
  ['community.general.flattened', flattened],
  ['indexed_items', indexedItems],
  ['ini', ini],
  ['inventory_hostnames', (terms, _options, context) => context.matchHosts(terms.flat())],
  ['items', items],
  ['k8s', async (...call) => (await import('./k8s.js')).k8s(...call)],
  ['kustomize', async (...call) => (await import('./kustomize.js')).kustomize(...call)],
  ['lines', lines],
  ['list', list],
  ['nested', nested],
  ['password', password],
  ['pipe', pipe],
  ['random_choice', randomChoice],
  ['community.general.random_string', randomString],
  ['sequence', sequence],
  ['subelements', subelements],
  ['template', template],
  ['together', together],
  ['unvault', unvault],
  ['url', async (...call) => (await import('./url.js')).url(...call)],
  ['varnames', varnames],
  ['vars', vars],
])

export const findLookup = (name: string): Lookup | undefined =>
  LOOKUPS.get(
    name.replace(/^(ansible\.(builtin|legacy)\.|(kubernetes\.core|community\.kubernetes)\.(?=k8s$|kustomize$))/, ''),
  )
