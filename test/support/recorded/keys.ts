import fs from 'node:fs'
import path from 'node:path'
import { parseJson } from '../../../src/values/json.js'
import { root } from '../command.js'

export const readKey = name =>
  fs
    .readFileSync(path.join(root, 'test/keys', name), 'utf8')
    .trim()
    .split('\n')
    .map(parseJson)
