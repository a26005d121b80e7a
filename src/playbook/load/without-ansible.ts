import { INSTALL_ADVICE } from '../../python/install.js'
import type { NamedType } from '../plugins/plugins.js'
import type { Run } from '../run/state.js'
import { follow } from './routing.js'

// Tells a name that Ansible would know from a mistake, on a machine that lacks Ansible or the collection.

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/))

/** Those of ansible.builtin that are not built in here. */
const BUILTIN = words(`
  apt apt_key apt_repository cron deb822_repository debconf dnf dnf5 dpkg_selections expect group hostname
  iptables known_hosts mount_facts package package_facts pip reboot rpm_key service
  service_facts subversion systemd systemd_service sysvinit user wait_for_connection yum yum_repository`)

/** Modules that moved to collections in Ansible 2.10 and kept their short names. It has 3,700; these are the commoner. */
const MOVED = words(`
  acl alternatives apache2_module apk archive at authorized_key bower bundler capabilities cli_command cli_config
  cloudflare_dns cloudformation composer consul cpanm cronvar crypttab dconf deploy_helper django_manage easy_install ec2
  efs elasticsearch_plugin etcd3 facter filesystem firewalld flatpak flatpak_remote gem get_certificate git_config
  haproxy hg homebrew homebrew_cask homebrew_tap htpasswd ini_file interfaces_file ipify_facts irc iso_extract java_cert
  java_keystore jira kernel_blacklist lambda listen_ports_facts locale_gen luks_device lvg lvol lxc_container
  lxd_container mail make mattermost maven_artifact modprobe monit mount mssql_db nagios nmcli npm nsupdate open_iscsi
  openssh_cert openssh_keypair opkg osx_defaults pacman pagerduty pam_limits pamd parted patch pids pip_package_info
  pkgng portage proxmox proxmox_kvm puppet python_requirements_info read_csv redhat_subscription redis rhsm_release
  rhsm_repository rocketchat route53 seboolean sefcontext selinux selinux_permissive sendgrid seport slack snap sns
  sns_topic sqs_queue sts_assume_role supervisorctl synchronize sysctl syslogger telegram terraform timezone ufw virt
  virt_net virt_pool xattr xml yarn zfs zypper zypper_repository`)

/** The same for whole families, by the first word of their names. */
const MOVED_FAMILIES = words(`
  acme aws azure bigip cloudformation cloudfront consul cs digital docker ec2 ecs elb eos gce gcp github gitlab grafana
  hcloud iam influxdb ios ipa jenkins junos keycloak lambda ldap mongodb mysql netbox nxos openssl os ovirt podman
  postgresql rabbitmq rds route53 s3 tower vmware vultr win zabbix`)

/** We have every module of these, so any other name in them is a mistake. */
const WHOLE_COLLECTIONS = words('kubernetes.core community.kubernetes trueup.modules')

/** What to install for a full name that was not found, to follow "needs". Undefined if nothing would help. */
export function missingPart(type: NamedType | 'filter' | 'test', written: string, run: Run): string | undefined {
  const [, collection = '', name = ''] = /^(\w+\.\w+)\.(\w.*)/.exec(follow(type, written, run, () => false).name) ?? []
  if (!collection || WHOLE_COLLECTIONS.has(collection) || run.collections.folderOf(collection)) return undefined
  if (collection === 'ansible.builtin')
    return type === 'module' && isShortName(name) ? `Ansible. ${INSTALL_ADVICE}` : undefined
  const collectionAdvice = `the collection ${collection}. Run 'ansible-galaxy collection install ${collection}'.`
  return run.installs.first
    ? collectionAdvice
    : `Ansible. ${INSTALL_ADVICE} If it is not among Ansible's own, it needs ${collectionAdvice}`
}

const isShortName = (name: string): boolean =>
  BUILTIN.has(name) || MOVED.has(name) || MOVED_FAMILIES.has(/^([^_]+)_\w/.exec(name)?.[1] ?? '')
