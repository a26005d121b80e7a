import { assert, fail } from './assert.js'
import { asyncStatus } from './async-status.js'
import { debug } from './debug.js'
import type { Action } from './define.js'
import { fetch } from './fetch.js'
import { gatherFacts } from './gather-facts.js'
import { addHost, groupBy } from './hosts.js'
import { includeVars } from './include-vars.js'
import { INCLUDES } from './include.js'
import { meta } from './meta.js'
import { setFact } from './set-fact.js'
import { setStats } from './set-stats.js'
import { template } from './template.js'
import { validateArgumentSpec } from './validate-argument-spec.js'

export const ACTIONS: Action[] = [
  addHost,
  assert,
  asyncStatus,
  debug,
  fail,
  fetch,
  gatherFacts,
  groupBy,
  includeVars,
  meta,
  setFact,
  setStats,
  template,
  validateArgumentSpec,
  ...INCLUDES,
]

const BY_NAME = new Map(
  ['', 'ansible.builtin.', 'ansible.legacy.'].flatMap(prefix => ACTIONS.map(action => [prefix + action.name, action])),
)

export const findAction = (name: string): Action | undefined => BY_NAME.get(name)
