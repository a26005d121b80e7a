import { choice, flag, float, honoured, integer, list, NOT_SOURCES, path, pathspec, pluginPath, text } from './row.js'

/** Where roles, collections and plugins are found, and which are used. */
export const PLUGINS = {
  ...honoured('Roles, collections and plugins', {
    COLLECTIONS_PATHS: pathspec(
      '{{HOME}}/collections:/usr/share/ansible/collections',
      'defaults.collections_paths defaults.collections_path ANSIBLE_COLLECTIONS_PATHS ANSIBLE_COLLECTIONS_PATH',
    ),
    COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH: choice(
      ['warning', 'error', 'ignore'],
      'defaults.collections_on_ansible_version_mismatch ANSIBLE_COLLECTIONS_ON_ANSIBLE_VERSION_MISMATCH',
    ),
    COLLECTIONS_SCAN_SYS_PATH: flag(true, 'defaults.collections_scan_sys_path ANSIBLE_COLLECTIONS_SCAN_SYS_PATH'),
    DEFAULT_ROLES_PATH: pathspec(
      '{{HOME}}/roles:/usr/share/ansible/roles:/etc/ansible/roles',
      'defaults.roles_path ANSIBLE_ROLES_PATH',
    ),
    DEFAULT_MODULE_PATH: pluginPath('modules', 'defaults.library ANSIBLE_LIBRARY'),
    DEFAULT_MODULE_UTILS_PATH: pluginPath('module_utils', 'defaults.module_utils ANSIBLE_MODULE_UTILS'),
    DEFAULT_FILTER_PLUGIN_PATH: pluginPath('filter', 'defaults.filter_plugins ANSIBLE_FILTER_PLUGINS'),
    DEFAULT_TEST_PLUGIN_PATH: pluginPath('test', 'defaults.test_plugins ANSIBLE_TEST_PLUGINS'),
    MODULE_IGNORE_EXTS: list(
      [...NOT_SOURCES, '.yaml', '.yml', '.ini'],
      'defaults.module_ignore_exts ANSIBLE_MODULE_IGNORE_EXTS',
    ),
    PLUGIN_FILTERS_CFG: path(null, 'defaults.plugin_filters_cfg'),
    VARIABLE_PLUGINS_ENABLED: list(['host_group_vars'], 'defaults.vars_plugins_enabled ANSIBLE_VARS_ENABLED'),
  }),
  ...honoured('Folders of Python plugins', {
    DEFAULT_ACTION_PLUGIN_PATH: pluginPath('action', 'defaults.action_plugins ANSIBLE_ACTION_PLUGINS'),
    DEFAULT_CACHE_PLUGIN_PATH: pluginPath('cache', 'defaults.cache_plugins ANSIBLE_CACHE_PLUGINS'),
    DEFAULT_CALLBACK_PLUGIN_PATH: pluginPath('callback', 'defaults.callback_plugins ANSIBLE_CALLBACK_PLUGINS'),
    DEFAULT_CONNECTION_PLUGIN_PATH: pluginPath('connection', 'defaults.connection_plugins ANSIBLE_CONNECTION_PLUGINS'),
    DEFAULT_INVENTORY_PLUGIN_PATH: pluginPath('inventory', 'defaults.inventory_plugins ANSIBLE_INVENTORY_PLUGINS'),
    DEFAULT_LOOKUP_PLUGIN_PATH: pluginPath('lookup', 'defaults.lookup_plugins ANSIBLE_LOOKUP_PLUGINS'),
    DEFAULT_STRATEGY_PLUGIN_PATH: pluginPath('strategy', 'defaults.strategy_plugins ANSIBLE_STRATEGY_PLUGINS'),
    DEFAULT_VARS_PLUGIN_PATH: pluginPath('vars', 'defaults.vars_plugins ANSIBLE_VARS_PLUGINS'),
  }),
  ...honoured('Python modules', {
    DEFAULT_NO_TARGET_SYSLOG: flag(
      false,
      'defaults.no_target_syslog ANSIBLE_NO_TARGET_SYSLOG ansible_no_target_syslog',
    ),
    DEFAULT_SELINUX_SPECIAL_FS: list(
      ['fuse', 'nfs', 'vboxsf', 'ramfs', '9p', 'vfat'],
      'selinux.special_context_filesystems ANSIBLE_SELINUX_SPECIAL_FS',
    ),
    DEFAULT_SYSLOG_FACILITY: text('LOG_USER', 'defaults.syslog_facility ANSIBLE_SYSLOG_FACILITY'),
    PYTHON_MODULE_RLIMIT_NOFILE: integer(
      0,
      'defaults.python_module_rlimit_nofile ANSIBLE_PYTHON_MODULE_RLIMIT_NOFILE ansible_python_module_rlimit_nofile',
    ),
    TARGET_LOG_INFO: text(null, 'defaults.target_log_info ANSIBLE_TARGET_LOG_INFO ansible_target_log_info'),
    'shell.sh.remote_tmp': text(
      '~/.ansible/tmp',
      'defaults.remote_tmp ANSIBLE_REMOTE_TEMP ANSIBLE_REMOTE_TMP ansible_remote_tmp',
    ),
    INTERPRETER_PYTHON_FALLBACK: list(
      'python3.14,python3.13,python3.12,python3.11,python3.10,python3.9,/usr/bin/python3,python3',
      'ansible_interpreter_python_fallback',
    ),
  }),
  ...honoured('The `url` lookup', {
    'lookup.url.ca_path': text(null, 'url_lookup.ca_path ANSIBLE_LOOKUP_URL_CA_PATH ansible_lookup_url_ca_path'),
    'lookup.url.ciphers': list(null, 'url_lookup.ciphers ANSIBLE_LOOKUP_URL_CIPHERS ansible_lookup_url_ciphers'),
    'lookup.url.follow_redirects': choice(
      ['urllib2', 'all', 'no', 'none', 'safe', 'yes'],
      'url_lookup.follow_redirects ANSIBLE_LOOKUP_URL_FOLLOW_REDIRECTS ansible_lookup_url_follow_redirects',
    ),
    'lookup.url.force': flag(false, 'url_lookup.force ANSIBLE_LOOKUP_URL_FORCE ansible_lookup_url_force'),
    'lookup.url.force_basic_auth': flag(
      false,
      'url_lookup.force_basic_auth ANSIBLE_LOOKUP_URL_FORCE_BASIC_AUTH ansible_lookup_url_force_basic_auth',
    ),
    'lookup.url.http_agent': text(
      'ansible-httpget',
      'url_lookup.agent ANSIBLE_LOOKUP_URL_AGENT ansible_lookup_url_agent',
    ),
    'lookup.url.timeout': float(10, 'url_lookup.timeout ANSIBLE_LOOKUP_URL_TIMEOUT ansible_lookup_url_timeout'),
    'lookup.url.unix_socket': text(
      null,
      'url_lookup.unix_socket ANSIBLE_LOOKUP_URL_UNIX_SOCKET ansible_lookup_url_unix_socket',
    ),
    'lookup.url.unredirected_headers': list(
      null,
      'url_lookup.unredirected_headers ANSIBLE_LOOKUP_URL_UNREDIR_HEADERS ansible_lookup_url_unredir_headers',
    ),
    'lookup.url.use_gssapi': flag(
      false,
      'url_lookup.use_gssapi ANSIBLE_LOOKUP_URL_USE_GSSAPI ansible_lookup_url_use_gssapi',
    ),
    'lookup.url.use_netrc': flag(
      true,
      'url_lookup.use_netrc ANSIBLE_LOOKUP_URL_USE_NETRC ansible_lookup_url_use_netrc',
    ),
  }),
}
