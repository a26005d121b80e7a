import { choice, flag, honoured, integer, list, noBearing, path, pluginPath, text } from './row.js'

/** Connections and becoming another user. */
export const REMOTE = {
  ...honoured('Logging in over SSH', {
    DEFAULT_PRIVATE_KEY_FILE: path(null, 'defaults.private_key_file ANSIBLE_PRIVATE_KEY_FILE'),
    DEFAULT_REMOTE_PORT: integer(null, 'defaults.remote_port ANSIBLE_REMOTE_PORT'),
    DEFAULT_REMOTE_USER: text(null, 'defaults.remote_user ANSIBLE_REMOTE_USER'),
    DEFAULT_TIMEOUT: integer(10, 'defaults.timeout ANSIBLE_TIMEOUT'),
    CONNECTION_PASSWORD_FILE: path(null, 'defaults.connection_password_file ANSIBLE_CONNECTION_PASSWORD_FILE'),
    DEFAULT_ASK_PASS: flag(false, 'defaults.ask_pass ANSIBLE_ASK_PASS'),
    'connection.ssh.control_path': text(
      null,
      'ssh_connection.control_path ANSIBLE_SSH_CONTROL_PATH ansible_control_path',
    ),
    'connection.ssh.control_path_dir': text(
      '~/.ansible/cp',
      'ssh_connection.control_path_dir ANSIBLE_SSH_CONTROL_PATH_DIR ansible_control_path_dir',
    ),
    'connection.ssh.host_key_checking': flag(
      true,
      'defaults.host_key_checking ssh_connection.host_key_checking ANSIBLE_HOST_KEY_CHECKING ANSIBLE_SSH_HOST_KEY_CHECKING ansible_host_key_checking ansible_ssh_host_key_checking',
    ),
    'connection.ssh.password_mechanism': choice(
      ['ssh_askpass', 'sshpass', 'disable'],
      'ssh_connection.password_mechanism ANSIBLE_SSH_PASSWORD_MECHANISM ansible_ssh_password_mechanism',
    ),
    'connection.ssh.pkcs11_provider': text(
      '',
      'ssh_connection.pkcs11_provider ANSIBLE_PKCS11_PROVIDER ansible_ssh_pkcs11_provider',
    ),
    'connection.ssh.port': integer(null, 'defaults.remote_port ANSIBLE_REMOTE_PORT ansible_port ansible_ssh_port'),
    'connection.ssh.private_key_file': text(
      null,
      'defaults.private_key_file ANSIBLE_PRIVATE_KEY_FILE ansible_private_key_file ansible_ssh_private_key_file',
    ),
    'connection.ssh.reconnection_retries': integer(
      0,
      'connection.retries ssh_connection.retries ANSIBLE_SSH_RETRIES ansible_ssh_retries',
    ),
    'connection.ssh.remote_user': text(null, 'defaults.remote_user ANSIBLE_REMOTE_USER ansible_user ansible_ssh_user'),
    'connection.ssh.ssh_args': text(
      '-C -o ControlMaster=auto -o ControlPersist=60s',
      'ssh_connection.ssh_args ANSIBLE_SSH_ARGS ansible_ssh_args',
    ),
    'connection.ssh.ssh_common_args': text(
      '',
      'ssh_connection.ssh_common_args ANSIBLE_SSH_COMMON_ARGS ansible_ssh_common_args',
    ),
    'connection.ssh.ssh_executable': text(
      'ssh',
      'ssh_connection.ssh_executable ANSIBLE_SSH_EXECUTABLE ansible_ssh_executable',
    ),
    'connection.ssh.ssh_extra_args': text(
      '',
      'ssh_connection.ssh_extra_args ANSIBLE_SSH_EXTRA_ARGS ansible_ssh_extra_args',
    ),
    'connection.ssh.timeout': integer(
      10,
      'defaults.timeout ssh_connection.timeout ANSIBLE_TIMEOUT ANSIBLE_SSH_TIMEOUT ansible_ssh_timeout',
    ),
    'connection.ssh.use_tty': flag(true, 'ssh_connection.usetty ANSIBLE_SSH_USETTY ansible_ssh_use_tty'),
  }),
  ...honoured('Becoming another user', {
    BECOME_ALLOW_SAME_USER: flag(false, 'privilege_escalation.become_allow_same_user ANSIBLE_BECOME_ALLOW_SAME_USER'),
    BECOME_PASSWORD_FILE: path(null, 'defaults.become_password_file ANSIBLE_BECOME_PASSWORD_FILE'),
    BECOME_PLUGIN_PATH: pluginPath('become', 'defaults.become_plugins ANSIBLE_BECOME_PLUGINS'),
    DEFAULT_BECOME_ASK_PASS: flag(false, 'privilege_escalation.become_ask_pass ANSIBLE_BECOME_ASK_PASS'),
    DEFAULT_BECOME_METHOD: text('sudo', 'privilege_escalation.become_method ANSIBLE_BECOME_METHOD'),
    'become.sudo.become_exe': text(
      'sudo',
      'privilege_escalation.become_exe sudo_become_plugin.executable ANSIBLE_BECOME_EXE ANSIBLE_SUDO_EXE ansible_become_exe ansible_sudo_exe',
    ),
    'become.sudo.become_flags': text(
      '-H -S -n',
      'privilege_escalation.become_flags sudo_become_plugin.flags ANSIBLE_BECOME_FLAGS ANSIBLE_SUDO_FLAGS ansible_become_flags ansible_sudo_flags',
    ),
    'become.sudo.become_pass': text(
      null,
      'sudo_become_plugin.password ANSIBLE_BECOME_PASS ANSIBLE_SUDO_PASS ansible_become_password ansible_become_pass ansible_sudo_pass',
    ),
    'become.sudo.become_user': text(
      'root',
      'privilege_escalation.become_user sudo_become_plugin.user ANSIBLE_BECOME_USER ANSIBLE_SUDO_USER ansible_become_user ansible_sudo_user',
    ),
    'become.sudo.sudo_chdir': text(null, 'sudo_become_plugin.chdir ANSIBLE_SUDO_CHDIR ansible_sudo_chdir'),
    'become.su.become_exe': text(
      'su',
      'privilege_escalation.become_exe su_become_plugin.executable ANSIBLE_BECOME_EXE ANSIBLE_SU_EXE ansible_become_exe ansible_su_exe',
    ),
    'become.su.become_flags': text(
      '',
      'privilege_escalation.become_flags su_become_plugin.flags ANSIBLE_BECOME_FLAGS ANSIBLE_SU_FLAGS ansible_become_flags ansible_su_flags',
    ),
    'become.su.become_pass': text(
      null,
      'su_become_plugin.password ANSIBLE_BECOME_PASS ANSIBLE_SU_PASS ansible_become_password ansible_become_pass ansible_su_pass',
    ),
    'become.su.become_user': text(
      'root',
      'privilege_escalation.become_user su_become_plugin.user ANSIBLE_BECOME_USER ANSIBLE_SU_USER ansible_become_user ansible_su_user',
    ),
  }),
  ...noBearing('A key given as text is refused, by name, in each task that would log in with it', {
    SSH_AGENT: text('none', 'connection.ssh_agent ANSIBLE_SSH_AGENT'),
    SSH_AGENT_EXECUTABLE: text('ssh-agent', 'connection.ssh_agent_executable ANSIBLE_SSH_AGENT_EXECUTABLE'),
    SSH_AGENT_KEY_LIFETIME: integer(null, 'connection.ssh_agent_key_lifetime ANSIBLE_SSH_AGENT_KEY_LIFETIME'),
    'connection.ssh.private_key': text(null, 'ANSIBLE_PRIVATE_KEY ansible_private_key ansible_ssh_private_key'),
    'connection.ssh.private_key_passphrase': text(
      null,
      'ANSIBLE_PRIVATE_KEY_PASSPHRASE ansible_private_key_passphrase ansible_ssh_private_key_passphrase',
    ),
  }),
  ...noBearing('They are for network devices and Windows', {
    ANSIBLE_CONNECTION_PATH: path(null, 'persistent_connection.ansible_connection_path ANSIBLE_CONNECTION_PATH'),
    DEFAULT_CLICONF_PLUGIN_PATH: pluginPath('cliconf', 'defaults.cliconf_plugins ANSIBLE_CLICONF_PLUGINS'),
    DEFAULT_HTTPAPI_PLUGIN_PATH: pluginPath('httpapi', 'defaults.httpapi_plugins ANSIBLE_HTTPAPI_PLUGINS'),
    DEFAULT_NETCONF_PLUGIN_PATH: pluginPath('netconf', 'defaults.netconf_plugins ANSIBLE_NETCONF_PLUGINS'),
    DEFAULT_TERMINAL_PLUGIN_PATH: pluginPath('terminal', 'defaults.terminal_plugins ANSIBLE_TERMINAL_PLUGINS'),
    NETCONF_SSH_CONFIG: text(null, 'netconf_connection.ssh_config ANSIBLE_NETCONF_SSH_CONFIG'),
    NETWORK_GROUP_MODULES: list(
      'eos,nxos,ios,iosxr,junos,enos,ce,vyos,sros,dellos9,dellos10,dellos6,asa,aruba,aireos,bigip,ironware,onyx,netconf,exos,voss,slxos',
      'defaults.network_group_modules ANSIBLE_NETWORK_GROUP_MODULES',
    ),
    PERSISTENT_COMMAND_TIMEOUT: integer(30, 'persistent_connection.command_timeout ANSIBLE_PERSISTENT_COMMAND_TIMEOUT'),
    PERSISTENT_CONNECT_RETRY_TIMEOUT: integer(
      15,
      'persistent_connection.connect_retry_timeout ANSIBLE_PERSISTENT_CONNECT_RETRY_TIMEOUT',
    ),
    PERSISTENT_CONNECT_TIMEOUT: integer(30, 'persistent_connection.connect_timeout ANSIBLE_PERSISTENT_CONNECT_TIMEOUT'),
    PERSISTENT_CONTROL_PATH_DIR: path(
      '{{HOME}}/pc',
      'persistent_connection.control_path_dir ANSIBLE_PERSISTENT_CONTROL_PATH_DIR',
    ),
    USE_PERSISTENT_CONNECTIONS: flag(false, 'defaults.use_persistent_connections ANSIBLE_USE_PERSISTENT_CONNECTIONS'),
    WIN_ASYNC_STARTUP_TIMEOUT: integer(
      5,
      'defaults.win_async_startup_timeout ANSIBLE_WIN_ASYNC_STARTUP_TIMEOUT ansible_win_async_startup_timeout',
    ),
  }),
  ...noBearing("trueup's own connections have no use for them. A connection plugin of Ansible's reads them itself", {
    ANSIBLE_PIPELINING: flag(false, 'defaults.pipelining connection.pipelining ANSIBLE_PIPELINING'),
    DEFAULT_LIBVIRT_LXC_NOSECLABEL: flag(false, 'selinux.libvirt_lxc_noseclabel ANSIBLE_LIBVIRT_LXC_NOSECLABEL'),
    HOST_KEY_CHECKING: flag(true, 'defaults.host_key_checking ANSIBLE_HOST_KEY_CHECKING'),
    'connection.local.pipelining': flag(
      false,
      'defaults.pipelining connection.pipelining ANSIBLE_PIPELINING ansible_pipelining',
    ),
    'connection.ssh.pipelining': flag(
      false,
      'defaults.pipelining connection.pipelining ssh_connection.pipelining ANSIBLE_PIPELINING ANSIBLE_SSH_PIPELINING ansible_pipelining ansible_ssh_pipelining',
    ),
    'connection.ssh.scp_executable': text(
      'scp',
      'ssh_connection.scp_executable ANSIBLE_SCP_EXECUTABLE ansible_scp_executable',
    ),
    'connection.ssh.scp_extra_args': text(
      '',
      'ssh_connection.scp_extra_args ANSIBLE_SCP_EXTRA_ARGS ansible_scp_extra_args',
    ),
    'connection.ssh.sftp_batch_mode': flag(
      true,
      'ssh_connection.sftp_batch_mode ANSIBLE_SFTP_BATCH_MODE ansible_sftp_batch_mode',
    ),
    'connection.ssh.sftp_executable': text(
      'sftp',
      'ssh_connection.sftp_executable ANSIBLE_SFTP_EXECUTABLE ansible_sftp_executable',
    ),
    'connection.ssh.sftp_extra_args': text(
      '',
      'ssh_connection.sftp_extra_args ANSIBLE_SFTP_EXTRA_ARGS ansible_sftp_extra_args',
    ),
    'connection.ssh.ssh_transfer_method': choice(
      ['smart', 'piped', 'scp', 'sftp'],
      'ssh_connection.transfer_method ANSIBLE_SSH_TRANSFER_METHOD ansible_ssh_transfer_method',
    ),
    'connection.ssh.sshpass_prompt': text(
      '',
      'ssh_connection.sshpass_prompt ANSIBLE_SSHPASS_PROMPT ansible_sshpass_prompt',
    ),
    'connection.ssh.verbosity': integer(0, 'ssh_connection.verbosity ANSIBLE_SSH_VERBOSITY ansible_ssh_verbosity'),
    AGNOSTIC_BECOME_PROMPT: flag(true, 'privilege_escalation.agnostic_become_prompt ANSIBLE_AGNOSTIC_BECOME_PROMPT'),
    DEFAULT_BECOME_EXE: text(null, 'privilege_escalation.become_exe ANSIBLE_BECOME_EXE'),
    DEFAULT_BECOME_FLAGS: text('', 'privilege_escalation.become_flags ANSIBLE_BECOME_FLAGS'),
    DEFAULT_SU: flag(false, 'defaults.su ANSIBLE_SU'),
    'become.su.prompt_l10n': list(
      [],
      'su_become_plugin.localized_prompts ANSIBLE_SU_PROMPT_L10N ansible_su_prompt_l10n',
    ),
    'shell.sh.admin_users': list(['root', 'toor'], 'defaults.admin_users ANSIBLE_ADMIN_USERS ansible_admin_users'),
    'shell.sh.common_remote_group': text(
      null,
      'defaults.common_remote_group ANSIBLE_COMMON_REMOTE_GROUP ansible_common_remote_group',
    ),
    'shell.sh.system_tmpdirs': list(
      ['/var/tmp', '/tmp'],
      'defaults.system_tmpdirs ANSIBLE_SYSTEM_TMPDIRS ansible_system_tmpdirs',
    ),
    'shell.sh.world_readable_temp': flag(
      false,
      'defaults.allow_world_readable_tmpfiles ANSIBLE_SHELL_ALLOW_WORLD_READABLE_TEMP ansible_shell_allow_world_readable_temp',
    ),
  }),
}
