import { choice, flag, honoured, list, NOT_SOURCES, pathlist } from './row.js'

/** How hosts are read and chosen. */
export const INVENTORY = {
  ...honoured('Inventory', {
    DEFAULT_HOST_LIST: pathlist('/etc/ansible/hosts', 'defaults.inventory ANSIBLE_INVENTORY'),
    HOST_PATTERN_MISMATCH: choice(
      ['warning', 'error', 'ignore'],
      'inventory.host_pattern_mismatch ANSIBLE_HOST_PATTERN_MISMATCH',
    ),
    INVENTORY_ANY_UNPARSED_IS_FAILED: flag(
      false,
      'inventory.any_unparsed_is_failed ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED',
    ),
    INVENTORY_ENABLED: list(
      ['host_list', 'script', 'auto', 'yaml', 'ini', 'toml'],
      'inventory.enable_plugins ANSIBLE_INVENTORY_ENABLED',
    ),
    INVENTORY_EXPORT: flag(false, 'inventory.export ANSIBLE_INVENTORY_EXPORT'),
    INVENTORY_IGNORE_EXTS: list(
      [...NOT_SOURCES, '.orig', '.cfg', '.retry'],
      'defaults.inventory_ignore_extensions inventory.ignore_extensions ANSIBLE_INVENTORY_IGNORE',
    ),
    INVENTORY_IGNORE_PATTERNS: list(
      [],
      'defaults.inventory_ignore_patterns inventory.ignore_patterns ANSIBLE_INVENTORY_IGNORE_REGEX',
    ),
    INVENTORY_UNPARSED_IS_FAILED: flag(false, 'inventory.unparsed_is_failed ANSIBLE_INVENTORY_UNPARSED_FAILED'),
    TRANSFORM_INVALID_GROUP_CHARS: choice(
      ['never', 'always', 'ignore', 'silently'],
      'defaults.force_valid_group_names ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS',
    ),
    'inventory.constructed.use_extra_vars': flag(
      false,
      'inventory_plugins.use_extra_vars ANSIBLE_INVENTORY_USE_EXTRA_VARS',
    ),
    'inventory.script.always_show_stderr': flag(
      true,
      'inventory_plugin_script.always_show_stderr ANSIBLE_INVENTORY_PLUGIN_SCRIPT_STDERR',
    ),
    'inventory.yaml.yaml_extensions': list(
      ['.yaml', '.yml', '.json'],
      'defaults.yaml_valid_extensions inventory_plugin_yaml.yaml_valid_extensions ANSIBLE_YAML_FILENAME_EXT ANSIBLE_INVENTORY_PLUGIN_EXTS',
    ),
  }),
}
