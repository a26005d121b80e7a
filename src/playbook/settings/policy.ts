import path from 'node:path'
import { readTextFile } from '../../machine/files/text-file.js'
import { toText } from '../../values/text.js'
import { isDict, type Dict } from '../../values/value.js'
import { readPlaybookYaml } from '../../yaml/playbook.js'
import { isFile } from '../paths.js'
import type { Config } from './config.js'

const SYSTEM_FILTERS = '/etc/ansible/plugin_filters.yml'

/** The modules that the file `plugin_filters_cfg` forbids. */
export function rejectedModules(config: Config, warn: (message: string) => void): Set<string> {
  const given = config.get('PLUGIN_FILTERS_CFG')
  if (!given && !isFile(SYSTEM_FILTERS)) return new Set()
  const filters = mappingIn(given ?? SYSTEM_FILTERS)
  const names = filters?.get('module_rejectlist')
  if (toText(filters?.get('filter_version') ?? '').trim() === '1.0' && Array.isArray(names))
    return new Set(names.map(toText))
  const wanted = "a file with filter_version: '1.0' and a list module_rejectlist"
  warn(`No module is rejected: ${given ?? SYSTEM_FILTERS} is not ${wanted}.`)
  return new Set()
}

/** With `collections_on_ansible_version_mismatch=error`, refuses a collection that is not meant for this version. */
export function checkCollection(config: Config, folder: string, version: number[]): void {
  if (config.get('COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH') !== 'error') return
  const range = toText(mappingIn(path.join(folder, 'meta/runtime.yml'))?.get('requires_ansible') ?? '')
  if (range.split(',').every(clause => satisfies(version, clause))) return
  const message = `The collection in ${folder} requires ansible-core ${range}, and trueup behaves as ${version.join('.')}.`
  throw config.refusal('COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH', message)
}

/** One clause of a Python version specifier. One that cannot be read is met. */
function satisfies(version: number[], clause: string): boolean {
  const [, operator, digits = '', wildcard] = /^\s*([<>=!~]=|[<>])\s*(\d+(?:\.\d+)*)(\.\*)?/.exec(clause) ?? []
  const wanted = digits.split('.').map(Number)
  const compare = (length: number): number =>
    Array.from({ length }, (_, at) => (version[at] ?? 0) - (wanted[at] ?? 0)).find(Boolean) ?? 0
  const order = compare(wildcard ? wanted.length : Math.max(version.length, wanted.length))
  const outcomes: Record<string, boolean> = {
    '==': order === 0,
    '!=': order !== 0,
    '<': order < 0,
    '<=': order <= 0,
    '>': order > 0,
    '>=': order >= 0,
    '~=': order >= 0 && compare(wanted.length - 1) === 0,
  }
  return outcomes[operator ?? ''] ?? true
}

function mappingIn(file: string): Dict | undefined {
  const value = isFile(file) ? readPlaybookYaml(readTextFile(file), file) : null
  return isDict(value) ? value : undefined
}
