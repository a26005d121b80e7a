import { assert, fail } from './assert.js'
import { debug } from './debug.js'
import type { Action } from './define.js'
import { setFact } from './set-fact.js'
import { template } from './template.js'

export const ACTIONS: Action[] = [assert, debug, fail, setFact, template]

const BY_NAME = new Map(ACTIONS.map(action => [action.name, action]))

export const findAction = (name: string): Action | undefined =>
  BY_NAME.get(name.replace(/^ansible\.(builtin|legacy)\./, ''))
