import type fs from 'node:fs'
import path from 'node:path'
import { expandHome, expandVariables } from '../../machine/files/expand-path.js'
import type { Files } from '../../machine/files/files.js'
import { isSameFile } from '../../machine/files/tree.js'
import { builtin, takingUndefined } from '../../templating/callable.js'
import { asString, present, truthy } from '../../templating/convert.js'
import type { Callable } from '../../templating/engine.js'
import { ciphertextOf } from '../../templating/errors.js'
import { InputError } from '../../values/input-error.js'
import { toText } from '../../values/text.js'
import type { Value } from '../../values/value.js'
import type { LookupContext } from '../lookups/define.js'
import { globFiles } from '../lookups/search-path.js'
import { statOf } from '../paths.js'
import { isVault, decryptVault, encryptVault } from '../vault.js'

/** Each is made only when a template names it. */
type Library = Map<string, (context: LookupContext) => Callable>

const ofPath =
  (run: (name: string, context: LookupContext) => Value) =>
  (context: LookupContext): Callable =>
    builtin('path', name => run(asString(name), context))

/** These start from the folder that the command was run in, as Ansible's do, and not from the playbook's. */
const fromCwd = ({ files }: LookupContext): Files => files.from(process.cwd())

const FILTERS: Library = new Map([
  ['realpath', ofPath((name, context) => fromCwd(context).realPath(name || '.'))],
  ['expanduser', ofPath((text, { env }) => expandHome(text, env))],
  ['expandvars', ofPath((text, { env }) => expandVariables(text, env))],
  [
    'fileglob',
    ofPath((pattern, context) => globFiles(fromCwd(context), pattern, '.').map(file => file.replace(/^\.\//, ''))),
  ],
  [
    'vault',
    () =>
      builtin('data, secret, salt=, vault_id=, wrap_object=', (data, secret, salt = null, label = 'filter_default') => {
        const saltBytes = salt === null ? undefined : Buffer.from(toText(salt))
        if (salt !== null && !truthy(salt)) throw new InputError('the salt is empty.')
        const id = label === null || label === 'default' ? undefined : toText(label)
        return encryptVault(Buffer.from(asString(data)), asString(secret), id, saltBytes)
      }),
  ],
  [
    'unvault',
    context =>
      takingUndefined(
        builtin('vault, secret, vault_id=', (vault, secret) => {
          const text = ciphertextOf(vault) ?? asString(vault)
          if (!isVault(text)) return text
          const plain = decryptVault(text, [asString(secret)])
          context.markVault(plain)
          return plain.toString()
        }),
      ),
  ],
])

function mustStat(name: Value, context: LookupContext): fs.Stats {
  const stats = fromCwd(context).stat(asString(name))
  if (!stats) throw new InputError(`Cannot examine ${asString(name)}: no such file or directory.`)
  return stats
}

function isMount(name: string): boolean {
  const [own, parent] = [statOf(name, { follow: false }), statOf(`${name}/..`)]
  return Boolean(own && parent && !own.isSymbolicLink() && (own.dev !== parent.dev || own.ino === parent.ino))
}

const TESTS_WITH_IS_ALIAS: Library = new Map([
  ['file', ofPath((name, context) => fromCwd(context).peek(name)?.isFile() ?? false)],
  ['directory', ofPath((name, context) => fromCwd(context).peek(name)?.isDirectory() ?? false)],
  ['link', ofPath((name, context) => fromCwd(context).peek(name, { follow: false })?.isSymbolicLink() ?? false)],
  ['mount', ofPath(isMount)],
  ['abs', ofPath(name => path.isAbsolute(name))],
  ['same_file', context => builtin('f1, f2', (a, b) => isSameFile(mustStat(a, context), mustStat(b, context)))],
])

const TESTS: Library = new Map([
  ...TESTS_WITH_IS_ALIAS,
  ...Array.from(TESTS_WITH_IS_ALIAS, ([name, test]) => [`is_${name === 'directory' ? 'dir' : name}`, test] as const),
  ['exists', ofPath((name, context) => fromCwd(context).peek(name) !== undefined)],
  ['link_exists', ofPath((name, context) => fromCwd(context).peek(name, { follow: false }) !== undefined)],
  [
    'vault_encrypted',
    context =>
      takingUndefined(
        builtin(
          'value',
          value =>
            ciphertextOf(value) !== undefined ||
            (typeof present(value) === 'string' && context.wasVaulted(toText(value))),
        ),
      ),
  ],
  ['vaulted_file', ofPath((name, context) => isVault(fromCwd(context).read(name).toString('latin1', 0, 200)))],
])

/** The built-in filters and tests that touch files or vaults, which `templating` may not. */
export const FILE_FUNCTIONS = { filter: FILTERS, test: TESTS }
