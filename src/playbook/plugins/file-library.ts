import type fs from 'node:fs'
import path from 'node:path'
import { expandHome, expandVariables } from '../../machine/files/expand-path.js'
import type { Files } from '../../machine/files/files.js'
import { isSameFile } from '../../machine/files/tree.js'
import { builtin } from '../../templating/callable.js'
import { asString } from '../../templating/convert.js'
import type { Callable } from '../../templating/engine.js'
import { InputError } from '../../values/input-error.js'
import type { Value } from '../../values/value.js'
import type { LookupContext } from '../lookups/define.js'
import { globFiles } from '../lookups/search.js'
import { statOf } from '../paths.js'
import { isVault, openVault, sealVault } from '../vault.js'

/** Each is made only when a template names it. */
type Library = Map<string, (around: LookupContext) => Callable>

const ofPath =
  (run: (name: string, around: LookupContext) => Value) =>
  (around: LookupContext): Callable =>
    builtin('path', name => run(asString(name), around))

/** These start from the folder that the command was run in, as Ansible's do, and not from the playbook's. */
const here = ({ files }: LookupContext): Files => files.from(process.cwd())

const FILTERS: Library = new Map([
  ['realpath', ofPath((name, around) => here(around).realPath(name || '.'))],
  ['expanduser', ofPath((text, { env }) => expandHome(text, env))],
  ['expandvars', ofPath((text, { env }) => expandVariables(text, env))],
  [
    'fileglob',
    ofPath((pattern, around) => globFiles(here(around), pattern, '.').map(file => file.replace(/^\.\//, ''))),
  ],
  [
    'vault',
    () =>
      builtin('data, secret, salt=, vault_id=, wrap_object=', (data, secret, salt = null, label = 'filter_default') => {
        const saltBytes = salt === null ? undefined : Buffer.from(asString(salt))
        if (saltBytes?.length === 0) throw new InputError('the salt is empty.')
        const id = label === null || label === 'default' ? undefined : asString(label)
        return sealVault(Buffer.from(asString(data)), asString(secret), id, saltBytes)
      }),
  ],
  [
    'unvault',
    around =>
      builtin('vault, secret, vault_id=', (vault, secret) => {
        if (!isVault(asString(vault))) return vault
        const plain = openVault(asString(vault), [asString(secret)])
        around.markVault(plain)
        return plain.toString()
      }),
  ],
])

function mustStat(name: Value, around: LookupContext): fs.Stats {
  const stats = here(around).stat(asString(name))
  if (!stats) throw new InputError(`Cannot examine ${asString(name)}: no such file or directory.`)
  return stats
}

function isMount(name: string): boolean {
  const [own, parent] = [statOf(name, { follow: false }), statOf(`${name}/..`)]
  return Boolean(own && parent && !own.isSymbolicLink() && (own.dev !== parent.dev || own.ino === parent.ino))
}

const ALSO_WITH_IS: Library = new Map([
  ['file', ofPath((name, around) => here(around).peek(name)?.isFile() ?? false)],
  ['directory', ofPath((name, around) => here(around).peek(name)?.isDirectory() ?? false)],
  ['link', ofPath((name, around) => here(around).peek(name, { follow: false })?.isSymbolicLink() ?? false)],
  ['mount', ofPath(isMount)],
  ['abs', ofPath(name => path.isAbsolute(name))],
  ['same_file', around => builtin('f1, f2', (a, b) => isSameFile(mustStat(a, around), mustStat(b, around)))],
])

const TESTS: Library = new Map([
  ...ALSO_WITH_IS,
  ...Array.from(ALSO_WITH_IS, ([name, test]) => [`is_${name === 'directory' ? 'dir' : name}`, test] as const),
  ['exists', ofPath((name, around) => here(around).peek(name) !== undefined)],
  ['link_exists', ofPath((name, around) => here(around).peek(name, { follow: false }) !== undefined)],
  ['vault_encrypted', around => builtin('value', value => typeof value === 'string' && around.wasVaulted(value))],
  ['vaulted_file', ofPath((name, around) => isVault(here(around).read(name).toString('latin1', 0, 200)))],
])

/** The built-in filters and tests that touch files or vaults, which `templating` may not. */
export const FILE_LIBRARY = { filter: FILTERS, test: TESTS }
