import path from 'node:path'
import { suggest } from '../../values/suggest.js'
import { isDict, typeName, type Dict } from '../../values/value.js'
import { locationOf } from '../../yaml/playbook.js'
import { FatalError } from '../errors.js'
import type { Play } from '../model.js'
import { PLAY_KEYWORDS, UNSUPPORTED_KEYWORDS } from './keywords.js'
import { loadSteps, type Loader } from './tasks.js'

export function loadPlaybook(file: string, loader: Loader): Play[] {
  const document = loader.sources.readYaml(file)
  if (document === null) throw new FatalError(`The playbook ${file} is empty.`)
  const start = locationOf(document) ?? { file, text: '', offset: 0 }
  if (!Array.isArray(document))
    throw new FatalError(
      `A playbook must be a list of plays, not a ${typeName(document)}. Start each with '- hosts:'.`,
      start,
    )
  return document.map(entry => {
    if (!isDict(entry)) throw new FatalError(`A play must be a mapping, not a ${typeName(entry)}.`, start)
    return loadPlay(entry, path.dirname(path.resolve(file)), loader)
  })
}

function loadPlay(keywords: Dict, folder: string, loader: Loader): Play {
  for (const key of Array.from(keywords.keys(), String).filter(each => !PLAY_KEYWORDS.has(each))) {
    const problem = UNSUPPORTED_KEYWORDS.has(key)
      ? 'is not supported.'
      : `is not a valid keyword for a play.${suggest(key, PLAY_KEYWORDS)}`
    throw new FatalError(`'${key}' ${problem}`, locationOf(keywords, key))
  }
  const play: Play = { keywords, folder, location: locationOf(keywords), steps: [] }
  if (!keywords.get('hosts')) throw new FatalError("This play has no 'hosts'. Add 'hosts: localhost'.", play.location)
  if (!isDict(keywords.get('vars') ?? new Map()))
    throw new FatalError("'vars' must be a mapping.", locationOf(keywords, 'vars'))
  play.steps = loadSteps(keywords.get('tasks'), play, loader)
  return play
}
