import t from 'tap'
import { Files } from '../../src/machine/files/files.js'
import { readFile, readTextFile } from '../../src/machine/files/text-file.js'
import { Registry } from '../../src/module/registry.js'
import { ModuleRuntime } from '../../src/module/runtime.js'
import { findLookup } from '../../src/playbook/lookups/index.js'
import { Plugins } from '../../src/playbook/plugins/plugins.js'
import { Controller } from '../../src/playbook/plugins/python/controller.js'
import { Config } from '../../src/playbook/settings/config.js'
import { templateLoader } from '../../src/playbook/template-file.js'
import { Installs } from '../../src/python/install.js'
import { Workers } from '../../src/python/workers.js'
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
    mode: 'off',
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
  const workers = new Workers()
  t.teardown(() => workers.close())
  const modules = new ModuleRuntime(new Registry([]))
  const plugins = new Plugins(
    new Controller({ ...around, installs: new Installs(around.env), workers, modules, emit() {} }),
  )
  for (const folder of [cwd, `${cwd}/role`])
    for (const sort of ['filter', 'test']) plugins.addFolder(sort, `${folder}/${sort}_plugins`)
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
