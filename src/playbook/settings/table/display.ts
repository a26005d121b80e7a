import { choice, displayOnly, flag, honoured, integer, list, noBearing, path, text } from './row.js'

/** What is shown. */
export const DISPLAY = {
  ...honoured('Output', {
    DEPRECATION_WARNINGS: flag(
      true,
      'defaults.deprecation_warnings ANSIBLE_DEPRECATION_WARNINGS ansible_deprecation_warnings',
    ),
    ANSIBLE_FORCE_COLOR: flag(false, 'defaults.force_color ANSIBLE_FORCE_COLOR'),
    ANSIBLE_NOCOLOR: flag(false, 'defaults.nocolor ANSIBLE_NOCOLOR NO_COLOR'),
    CALLBACKS_ENABLED: list([], 'defaults.callbacks_enabled ANSIBLE_CALLBACKS_ENABLED'),
    DEFAULT_LOAD_CALLBACK_PLUGINS: flag(false, 'defaults.bin_ansible_callbacks ANSIBLE_LOAD_CALLBACK_PLUGINS'),
    DEFAULT_LOG_PATH: path(null, 'defaults.log_path ANSIBLE_LOG_PATH'),
    DEFAULT_STDOUT_CALLBACK: text('default', 'defaults.stdout_callback ANSIBLE_STDOUT_CALLBACK'),
    DEFAULT_VERBOSITY: integer(0, 'defaults.verbosity ANSIBLE_VERBOSITY'),
    DISPLAY_SKIPPED_HOSTS: flag(true, 'defaults.display_skipped_hosts ANSIBLE_DISPLAY_SKIPPED_HOSTS'),
    SHOW_CUSTOM_STATS: flag(false, 'defaults.show_custom_stats ANSIBLE_SHOW_CUSTOM_STATS'),
    'callback.default.display_failed_stderr': flag(
      false,
      'defaults.display_failed_stderr ANSIBLE_DISPLAY_FAILED_STDERR',
    ),
    'callback.default.display_ok_hosts': flag(true, 'defaults.display_ok_hosts ANSIBLE_DISPLAY_OK_HOSTS'),
    'callback.default.display_skipped_hosts': flag(
      true,
      'defaults.display_skipped_hosts ANSIBLE_DISPLAY_SKIPPED_HOSTS',
    ),
    'callback.default.pretty_results': flag(null, 'defaults.callback_format_pretty ANSIBLE_CALLBACK_FORMAT_PRETTY'),
    'callback.default.result_format': choice(
      ['json', 'yaml'],
      'defaults.callback_result_format ANSIBLE_CALLBACK_RESULT_FORMAT',
    ),
    'callback.default.show_custom_stats': flag(false, 'defaults.show_custom_stats ANSIBLE_SHOW_CUSTOM_STATS'),
    'callback.minimal.pretty_results': flag(null, 'defaults.callback_format_pretty ANSIBLE_CALLBACK_FORMAT_PRETTY'),
    'callback.minimal.result_indentation': integer(
      4,
      'defaults.callback_result_indentation ANSIBLE_CALLBACK_RESULT_INDENTATION',
    ),
    'callback.minimal.result_format': choice(
      ['json', 'yaml'],
      'defaults.callback_result_format ANSIBLE_CALLBACK_RESULT_FORMAT',
    ),
    DIFF_CONTEXT: integer(3, 'diff.context ANSIBLE_DIFF_CONTEXT'),
    DISPLAY_ARGS_TO_STDOUT: flag(false, 'defaults.display_args_to_stdout ANSIBLE_DISPLAY_ARGS_TO_STDOUT'),
    'callback.default.check_mode_markers': flag(false, 'defaults.check_mode_markers ANSIBLE_CHECK_MODE_MARKERS'),
    'callback.default.result_indentation': integer(
      4,
      'defaults.callback_result_indentation ANSIBLE_CALLBACK_RESULT_INDENTATION',
    ),
    'callback.default.show_task_path_on_failure': flag(
      false,
      'defaults.show_task_path_on_failure ANSIBLE_SHOW_TASK_PATH_ON_FAILURE',
    ),
  }),
  ...honoured('The callbacks of ansible.posix', {
    'callback.json.json_indent': integer(4, 'defaults.json_indent ANSIBLE_JSON_INDENT'),
    'callback.profile_roles.summary_only': flag(
      false,
      'callback_profile_roles.summary_only PROFILE_ROLES_SUMMARY_ONLY',
    ),
    'callback.profile_tasks.output_limit': text(
      '20',
      'callback_profile_tasks.task_output_limit PROFILE_TASKS_TASK_OUTPUT_LIMIT',
    ),
    'callback.profile_tasks.sort_order': choice(
      ['descending', 'ascending', 'none'],
      'callback_profile_tasks.sort_order PROFILE_TASKS_SORT_ORDER',
    ),
    'callback.profile_tasks.summary_only': flag(
      false,
      'callback_profile_tasks.summary_only PROFILE_TASKS_SUMMARY_ONLY',
    ),
  }),
  ...honoured('The `tree` callback', {
    'callback.tree.directory': path('~/.ansible/tree', 'callback_tree.directory ANSIBLE_CALLBACK_TREE_DIR'),
  }),
  ...honoured('The `junit` callback', {
    'callback.junit.fail_on_change': flag(false, 'JUNIT_FAIL_ON_CHANGE'),
    'callback.junit.fail_on_ignore': flag(false, 'JUNIT_FAIL_ON_IGNORE'),
    'callback.junit.hide_task_arguments': flag(false, 'JUNIT_HIDE_TASK_ARGUMENTS'),
    'callback.junit.include_setup_tasks_in_report': flag(true, 'JUNIT_INCLUDE_SETUP_TASKS_IN_REPORT'),
    'callback.junit.output_dir': text('~/.ansible.log', 'JUNIT_OUTPUT_DIR'),
    'callback.junit.replace_out_of_tree_path': text('none', 'JUNIT_REPLACE_OUT_OF_TREE_PATH'),
    'callback.junit.task_class': flag(false, 'JUNIT_TASK_CLASS'),
    'callback.junit.task_relative_path': text('none', 'JUNIT_TASK_RELATIVE_PATH'),
    'callback.junit.test_case_prefix': text('<empty>', 'JUNIT_TEST_CASE_PREFIX'),
  }),
  ...displayOnly('Layout', {
    MAX_FILE_SIZE_FOR_DIFF: integer(104448, 'defaults.max_diff_size ANSIBLE_MAX_DIFF_SIZE'),
    LOG_VERBOSITY: integer(null, 'defaults.log_verbosity ANSIBLE_LOG_VERBOSITY'),
    VERBOSE_TO_STDERR: flag(false, 'defaults.verbose_to_stderr ANSIBLE_VERBOSE_TO_STDERR'),
    DEFAULT_DEBUG: flag(false, 'defaults.debug ANSIBLE_DEBUG'),
    DISPLAY_TRACEBACK: list(['never'], 'defaults.display_traceback ANSIBLE_DISPLAY_TRACEBACK'),
    'callback.default.show_per_host_start': flag(false, 'defaults.show_per_host_start ANSIBLE_SHOW_PER_HOST_START'),
  }),
  ...displayOnly('Colours', {
    COLOR_CHANGED: text('yellow', 'colors.changed ANSIBLE_COLOR_CHANGED'),
    COLOR_DEBUG: text('dark gray', 'colors.debug ANSIBLE_COLOR_DEBUG'),
    COLOR_DEPRECATE: text('purple', 'colors.deprecate ANSIBLE_COLOR_DEPRECATE'),
    COLOR_DIFF_ADD: text('green', 'colors.diff_add ANSIBLE_COLOR_DIFF_ADD'),
    COLOR_DIFF_LINES: text('cyan', 'colors.diff_lines ANSIBLE_COLOR_DIFF_LINES'),
    COLOR_DIFF_REMOVE: text('red', 'colors.diff_remove ANSIBLE_COLOR_DIFF_REMOVE'),
    COLOR_ERROR: text('red', 'colors.error ANSIBLE_COLOR_ERROR'),
    COLOR_HIGHLIGHT: text('white', 'colors.highlight ANSIBLE_COLOR_HIGHLIGHT'),
    COLOR_INCLUDED: text('cyan', 'colors.included ANSIBLE_COLOR_INCLUDED'),
    COLOR_OK: text('green', 'colors.ok ANSIBLE_COLOR_OK'),
    COLOR_SKIP: text('cyan', 'colors.skip ANSIBLE_COLOR_SKIP'),
    COLOR_UNREACHABLE: text('bright red', 'colors.unreachable ANSIBLE_COLOR_UNREACHABLE'),
    COLOR_VERBOSE: text('blue', 'colors.verbose ANSIBLE_COLOR_VERBOSE'),
    COLOR_WARN: text('bright purple', 'colors.warn ANSIBLE_COLOR_WARN'),
  }),
  ...noBearing('They hide or adorn what trueup never prints', {
    INVENTORY_UNPARSED_WARNING: flag(true, 'inventory.inventory_unparsed_warning ANSIBLE_INVENTORY_UNPARSED_WARNING'),
    LOCALHOST_WARNING: flag(true, 'defaults.localhost_warning ANSIBLE_LOCALHOST_WARNING'),
    ACTION_WARNINGS: flag(true, 'defaults.action_warnings ANSIBLE_ACTION_WARNINGS'),
    DEVEL_WARNING: flag(true, 'defaults.devel_warning ANSIBLE_DEVEL_WARNING'),
    SYSTEM_WARNINGS: flag(true, 'defaults.system_warnings ANSIBLE_SYSTEM_WARNINGS'),
    VALIDATE_ACTION_GROUP_METADATA: flag(
      true,
      'defaults.validate_action_group_metadata ANSIBLE_VALIDATE_ACTION_GROUP_METADATA',
    ),
    DEFAULT_LOG_FILTER: list([], 'defaults.log_filter ANSIBLE_LOG_FILTER'),
    DOCSITE_ROOT_URL: text('https://docs.ansible.com/ansible-core/', 'defaults.docsite_root_url'),
    ANSIBLE_COW_ACCEPTLIST: list(
      'bud-frogs,bunny,cheese,daemon,default,dragon,elephant-in-snake,elephant,eyes,hellokitty,kitty,luke-koala,meow,milk,moofasa,moose,ren,sheep,small,stegosaurus,stimpy,supermilker,three-eyes,turkey,turtle,tux,udder,vader-koala,vader,www',
      'defaults.cowsay_enabled_stencils ANSIBLE_COW_ACCEPTLIST',
    ),
    ANSIBLE_COW_PATH: text(null, 'defaults.cowpath ANSIBLE_COW_PATH'),
    ANSIBLE_COW_SELECTION: text('default', 'defaults.cow_selection ANSIBLE_COW_SELECTION'),
    ANSIBLE_NOCOWS: flag(false, 'defaults.nocows ANSIBLE_NOCOWS'),
  }),
}
