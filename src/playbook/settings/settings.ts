import { Config } from './config.js'

/** The settings that a run reads most, under plain names. `config.get` gives any other. */
export type Settings = ReturnType<typeof loadSettings>

// oxlint-disable-next-line typescript/explicit-module-boundary-types, typescript/explicit-function-return-type -- the table is the type
export function loadSettings(env: NodeJS.ProcessEnv, cwd: string) {
  const config = new Config(env, cwd)
  return {
    config,
    file: config.file.path,
    inventory: config.given('DEFAULT_HOST_LIST') ?? [],
    rolesPath: config.get('DEFAULT_ROLES_PATH'),
    collectionsPath: config.get('COLLECTIONS_PATHS'),
    pluginFolders: {
      module: config.get('DEFAULT_MODULE_PATH'),
      module_utils: config.get('DEFAULT_MODULE_UTILS_PATH'),
      filter: config.get('DEFAULT_FILTER_PLUGIN_PATH'),
      action: config.get('DEFAULT_ACTION_PLUGIN_PATH'),
      lookup: config.get('DEFAULT_LOOKUP_PLUGIN_PATH'),
      test: config.get('DEFAULT_TEST_PLUGIN_PATH'),
      connection: config.get('DEFAULT_CONNECTION_PLUGIN_PATH'),
      become: config.get('BECOME_PLUGIN_PATH'),
    },
    managedNotice: config.given('DEFAULT_MANAGED_STR'),
    logPath: config.get('DEFAULT_LOG_PATH') ?? undefined,
    forks: config.get('DEFAULT_FORKS'),
    verbosity: config.get('DEFAULT_VERBOSITY'),
    gathering: config.get('DEFAULT_GATHERING'),
    mergesHashes: config.get('DEFAULT_HASH_BEHAVIOUR') === 'merge',
    varsRoot: config.get('PLAYBOOK_VARS_ROOT'),
    connection: config.given('DEFAULT_TRANSPORT'),
    strategy: withoutMitogen(config.get('DEFAULT_STRATEGY')) || 'linear',
    become: config.get('DEFAULT_BECOME'),
    becomeUser: config.given('DEFAULT_BECOME_USER'),
    tags: config.get('TAGS_RUN'),
    skipTags: config.get('TAGS_SKIP'),
    diff: config.get('DIFF_ALWAYS'),
    noLog: config.get('DEFAULT_NO_LOG'),
    taskTimeout: config.get('TASK_TIMEOUT'),
    forceHandlers: config.get('DEFAULT_FORCE_HANDLERS'),
    anyErrorsFatal: config.get('ANY_ERRORS_FATAL'),
    errorOnMissingHandler: config.get('ERROR_ON_MISSING_HANDLER'),
    privateRoleVars: config.get('DEFAULT_PRIVATE_ROLE_VARS'),
    injectFacts: config.get('INJECT_FACTS_AS_VARS'),
    brokenConditionals: config.get('ALLOW_BROKEN_CONDITIONALS'),
    embeddedTemplates: config.get('ALLOW_EMBEDDED_TEMPLATES'),
    // Only --legacy-templating heeds it, and in 2.17 it was off unless set.
    nativeTypes: config.given('DEFAULT_JINJA2_NATIVE') ?? false,
  }
}

/** Mitogen's strategies are Ansible's own over a faster connection. */
const withoutMitogen = (strategy: string): string => strategy.replace(/^(\w+\.\w+\.)?mitogen(_|$)/, '')
