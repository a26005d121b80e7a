import t from 'tap'
import { Files } from '../../src/machine/files/files.js'
import { readFile, readTextFile } from '../../src/machine/files/text-file.js'
import { findLookup } from '../../src/playbook/lookups/index.js'
import { Plugins } from '../../src/playbook/plugins/plugins.js'
import { Config } from '../../src/playbook/settings/config.js'
import { templateLoader } from '../../src/playbook/template-file.js'
import { cleanEnv, folderWith } from './command.js'

/** A folder with a role in it. `host` gives templating the lookups and plugins of a task in that role. */
export function project(files = {}, { env = {}, ...settings } = {}) {
  const cwd = folderWith(files)
  const around = {
    cwd,
    env: { ...cleanEnv, ...env },
    config: new Config({ ...cleanEnv, ...env }, cwd),
    signal: new AbortController().signal,
    checkMode: false,
    files: new Files({ cwd }, settings.checkMode ?? false),
    searchPath: () => [`${cwd}/role`, cwd],
    unstoredPasswords: new Map(),
    readText: readTextFile,
    readBytes: readFile,
    markSecret: () => undefined,
    markVault: () => undefined,
    isCensored: () => false,
    awaitControllers: () => undefined,
    ...settings,
  }
  const plugins = new Plugins(around.env)
  t.teardown(() => plugins.close())
  for (const folder of [cwd, `${cwd}/role`]) {
    for (const sort of ['filter', 'test', 'action', 'lookup']) plugins.addFolder(sort, `${folder}/${sort}_plugins`)
    plugins.addFolder('module', `${folder}/library`)
  }
  const warnings = []
  const host = {
    lookup: async (name, terms, options, engine) => findLookup(name)(terms, options, around, engine),
    plugin: (kind, name) => plugins.findCallable(kind, name, around),
    load: templateLoader(around),
    warn: message => warnings.push(message),
  }
  return { cwd, around, plugins, host, warnings }
}

/** Rows for `renders`, from bare expressions. */
export const expressions = rows => rows.map(([expression, expected]) => [`{{ ${expression} }}`, expected])
