import { flag, float, integer, list, noBearing, path, pluginPath, text } from './row.js'

/** Ansible's own machinery, and its other commands. */
export const OTHER = {
  ...noBearing("They tune Ansible's workers and how it ships and runs Python modules", {
    COVERAGE_REMOTE_OUTPUT: text(null, '_ANSIBLE_COVERAGE_REMOTE_OUTPUT _ansible_coverage_remote_output'),
    COVERAGE_REMOTE_PATHS: text('*', '_ANSIBLE_COVERAGE_REMOTE_PATH_FILTER'),
    DEFAULT_INTERNAL_POLL_INTERVAL: float(0.001, 'defaults.internal_poll_interval'),
    DEFAULT_KEEP_REMOTE_FILES: flag(false, 'defaults.keep_remote_files ANSIBLE_KEEP_REMOTE_FILES'),
    DEFAULT_LOCAL_TMP: path('{{HOME}}/tmp', 'defaults.local_tmp ANSIBLE_LOCAL_TEMP'),
    DEFAULT_MODULE_COMPRESSION: text('ZIP_DEFLATED', 'defaults.module_compression ansible_module_compression'),
    MODULE_STRICT_UTF8_RESPONSE: flag(true, 'defaults.module_strict_utf8_response ANSIBLE_MODULE_STRICT_UTF8_RESPONSE'),
    OLD_PLUGIN_CACHE_CLEARING: flag(false, 'defaults.old_plugin_cache_clear ANSIBLE_OLD_PLUGIN_CACHE_CLEAR'),
    WORKER_SHUTDOWN_POLL_COUNT: integer(0, 'ANSIBLE_WORKER_SHUTDOWN_POLL_COUNT'),
    WORKER_SHUTDOWN_POLL_DELAY: float(0.1, 'ANSIBLE_WORKER_SHUTDOWN_POLL_DELAY'),
  }),
  ...noBearing('It applies only to the debugger, which is refused', {
    TASK_DEBUGGER_IGNORE_ERRORS: flag(true, 'defaults.task_debugger_ignore_errors ANSIBLE_TASK_DEBUGGER_IGNORE_ERRORS'),
  }),
  ...noBearing("Your own Ansible reads it, for its plugins' options", {
    DOC_FRAGMENT_PLUGIN_PATH: pluginPath('doc_fragments', 'defaults.doc_fragment_plugins ANSIBLE_DOC_FRAGMENT_PLUGINS'),
  }),
  ...noBearing('They are for ansible-galaxy, ansible-doc and ansible-console', {
    GALAXY_CACHE_DIR: path('{{HOME}}/galaxy_cache', 'galaxy.cache_dir ANSIBLE_GALAXY_CACHE_DIR'),
    GALAXY_COLLECTIONS_PATH_WARNING: flag(
      true,
      'galaxy.collections_path_warning ANSIBLE_GALAXY_COLLECTIONS_PATH_WARNING',
    ),
    GALAXY_COLLECTION_IMPORT_POLL_FACTOR: float(1.5, 'ANSIBLE_GALAXY_COLLECTION_IMPORT_POLL_FACTOR'),
    GALAXY_COLLECTION_IMPORT_POLL_INTERVAL: float(2.0, 'ANSIBLE_GALAXY_COLLECTION_IMPORT_POLL_INTERVAL'),
    GALAXY_COLLECTION_SKELETON: path(null, 'galaxy.collection_skeleton ANSIBLE_GALAXY_COLLECTION_SKELETON'),
    GALAXY_COLLECTION_SKELETON_IGNORE: list(
      ['^.git$', '^.*/.git_keep$'],
      'galaxy.collection_skeleton_ignore ANSIBLE_GALAXY_COLLECTION_SKELETON_IGNORE',
    ),
    GALAXY_DISABLE_GPG_VERIFY: flag(false, 'galaxy.disable_gpg_verify ANSIBLE_GALAXY_DISABLE_GPG_VERIFY'),
    GALAXY_DISPLAY_PROGRESS: flag(null, 'galaxy.display_progress ANSIBLE_GALAXY_DISPLAY_PROGRESS'),
    GALAXY_GPG_KEYRING: path(null, 'galaxy.gpg_keyring ANSIBLE_GALAXY_GPG_KEYRING'),
    GALAXY_IGNORE_CERTS: flag(null, 'galaxy.ignore_certs ANSIBLE_GALAXY_IGNORE'),
    GALAXY_IGNORE_INVALID_SIGNATURE_STATUS_CODES: list(
      null,
      'galaxy.ignore_signature_status_codes ANSIBLE_GALAXY_IGNORE_SIGNATURE_STATUS_CODES',
    ),
    GALAXY_REQUIRED_VALID_SIGNATURE_COUNT: text(
      '1',
      'galaxy.required_valid_signature_count ANSIBLE_GALAXY_REQUIRED_VALID_SIGNATURE_COUNT',
    ),
    GALAXY_ROLE_SKELETON: path(null, 'galaxy.role_skeleton ANSIBLE_GALAXY_ROLE_SKELETON'),
    GALAXY_ROLE_SKELETON_IGNORE: list(
      ['^.git$', '^.*/.git_keep$'],
      'galaxy.role_skeleton_ignore ANSIBLE_GALAXY_ROLE_SKELETON_IGNORE',
    ),
    GALAXY_SERVER: text('https://galaxy.ansible.com', 'galaxy.server ANSIBLE_GALAXY_SERVER'),
    GALAXY_SERVER_LIST: list(null, 'galaxy.server_list ANSIBLE_GALAXY_SERVER_LIST'),
    GALAXY_SERVER_TIMEOUT: integer(60, 'galaxy.server_timeout ANSIBLE_GALAXY_SERVER_TIMEOUT'),
    GALAXY_TOKEN_PATH: path('{{HOME}}/galaxy_token', 'galaxy.token_path ANSIBLE_GALAXY_TOKEN_PATH'),
    COLOR_CONSOLE_PROMPT: text('white', 'colors.console_prompt ANSIBLE_COLOR_CONSOLE_PROMPT'),
    COLOR_DOC_CONSTANT: text('dark gray', 'colors.doc_constant ANSIBLE_COLOR_DOC_CONSTANT'),
    COLOR_DOC_DEPRECATED: text('magenta', 'colors.doc_deprecated ANSIBLE_COLOR_DOC_DEPRECATED'),
    COLOR_DOC_LINK: text('cyan', 'colors.doc_link ANSIBLE_COLOR_DOC_LINK'),
    COLOR_DOC_MODULE: text('yellow', 'colors.doc_module ANSIBLE_COLOR_DOC_MODULE'),
    COLOR_DOC_PLUGIN: text('yellow', 'colors.doc_plugin ANSIBLE_COLOR_DOC_PLUGIN'),
    COLOR_DOC_REFERENCE: text('magenta', 'colors.doc_reference ANSIBLE_COLOR_DOC_REFERENCE'),
  }),
}
