import fs from 'node:fs'
import path from 'node:path'
import { expandHome, expandPath } from '../machine/files/expand-path.js'
import { readTextFile } from '../machine/files/text-file.js'
import { readSections } from '../values/ini.js'
import { InputError } from '../values/input-error.js'
import { parseBoolean } from '../values/text.js'
import { isFile, isFolder } from './paths.js'

/** Each setting is read from its ANSIBLE_* variable, else from ansible.cfg. docs/ansible.md lists them. */
export type Settings = ReturnType<typeof loadSettings>

// oxlint-disable-next-line typescript/explicit-module-boundary-types, typescript/explicit-function-return-type -- the table is the type
export function loadSettings(env: NodeJS.ProcessEnv, cwd: string) {
  const config = new Config(env, cwd)
  const plugins = (type: string): string => `~/.ansible/plugins/${type}:/usr/share/ansible/plugins/${type}`
  return {
    file: config.file,
    inventory: config.paths('inventory', ','),
    rolesPath: config.paths('roles_path', ':', '~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles'),
    collectionsPath: [
      ...config.paths('collections_paths', ':'),
      ...config.paths('collections_path', ':', '~/.ansible/collections:/usr/share/ansible/collections'),
    ],
    pluginFolders: {
      module: config.paths('library', ':', plugins('modules')),
      filter: config.paths('filter_plugins', ':', plugins('filter')),
      test: config.paths('test_plugins', ':', plugins('test')),
    },
    vaultIds: [...config.paths('vault_password_file', '\n'), ...config.list('vault_identity_list')],
    managedNotice: config.text('ansible_managed'),
    logPath: config.paths('log_path', '\n')[0],
    forks: config.number('forks', 5),
    verbosity: config.number('verbosity', 0),
    gathering: config.choice('gathering', ['implicit', 'explicit', 'smart']),
    mergesHashes: config.choice('hash_behaviour', ['replace', 'merge']) === 'merge',
    connection: config.text('transport'),
    strategy: config.text('strategy') ?? 'linear',
    become: config.flag('privilege_escalation.become'),
    becomeUser: config.text('privilege_escalation.become_user'),
    tags: config.list('tags.run', 'RUN_TAGS'),
    skipTags: config.list('tags.skip', 'SKIP_TAGS'),
    diff: config.flag('diff.always', false, 'DIFF_ALWAYS'),
    noLog: config.flag('no_log'),
    taskTimeout: config.number('task_timeout', 0),
    forceHandlers: config.flag('force_handlers'),
    anyErrorsFatal: config.flag('any_errors_fatal'),
    errorOnMissingHandler: config.flag('error_on_missing_handler', true),
    privateRoleVars: config.flag('private_role_vars'),
    injectFacts: config.flag('inject_facts_as_vars', true, 'INJECT_FACT_VARS'),
    brokenConditionals: config.flag('allow_broken_conditionals'),
    nativeTypes: config.flag('jinja2_native'),
    showsSkipped: config.flag('display_skipped_hosts', true),
    showsOk: config.flag('display_ok_hosts', true),
  }
}

/** Names are `section.key`, or a bare key of `[defaults]`. */
class Config {
  readonly file: string | undefined
  private readonly entries: Map<string, string>

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly cwd: string,
  ) {
    const named = env.ANSIBLE_CONFIG ? [path.resolve(cwd, expandHome(env.ANSIBLE_CONFIG))] : []
    // As in Ansible: anyone could have put a file into a folder that all may write to.
    const here = fs.statSync(cwd).mode & 0o002 ? [] : [cwd]
    this.file = [...named, ...here, expandHome('~/.ansible.cfg'), '/etc/ansible']
      .map(place => (isFolder(place) ? path.join(place, 'ansible.cfg') : place))
      .find(isFile)
    this.entries = this.file ? readEntries(this.file) : new Map<string, string>()
  }

  text(name: string, variable?: string): string | undefined {
    return this.fromEnv(name, variable) ?? this.entries.get(name.includes('.') ? name : `defaults.${name}`)
  }

  flag(name: string, fallback = false, variable?: string): boolean {
    const text = this.text(name, variable)
    return text ? (parseBoolean(text) ?? this.refuse(name, 'true or false')) : fallback
  }

  number(name: string, fallback: number): number {
    const text = this.text(name)
    return !text ? fallback : /^\d+$/.test(text) ? Number(text) : this.refuse(name, 'a whole number')
  }

  choice(name: string, choices: [string, ...string[]]): string {
    const text = this.text(name)?.toLowerCase() ?? choices[0]
    return choices.includes(text) ? text : this.refuse(name, `one of ${choices.join(', ')}`)
  }

  list(name: string, variable?: string): string[] {
    return split(this.text(name, variable) ?? '', ',')
  }

  /** A path in the file starts from the file's own folder. */
  paths(name: string, separator: string, fallback = ''): string[] {
    const base = this.fromEnv(name) === undefined && this.file ? path.dirname(this.file) : this.cwd
    return split(this.text(name) ?? fallback, separator).map(each => path.resolve(base, expandPath(each, this.env)))
  }

  private fromEnv(name: string, variable = name.replace(/^.*\./, '').toUpperCase()): string | undefined {
    return this.env[`ANSIBLE_${variable}`]
  }

  private refuse(name: string, wanted: string): never {
    throw new InputError(`The setting ${name}, in ${this.file ?? 'ansible.cfg'} or the environment, must be ${wanted}.`)
  }
}

const split = (text: string, separator: string): string[] => text.split(separator).flatMap(part => part.trim() || [])

function readEntries(file: string): Map<string, string> {
  const text = readTextFile(file).replace(/[ \t];.*/g, '')
  const sections = readSections(text, file, { fold: key => key.toLowerCase(), allowNoValue: false })
  const unquoted = (value: string | null): string => (value ?? '').replace(/^(["'])(.*)\1$/, '$2')
  return new Map(
    [...sections].flatMap(([name, section]) =>
      Array.from(section, ([key, value]) => [`${name}.${key}`, unquoted(value)] as const),
    ),
  )
}
