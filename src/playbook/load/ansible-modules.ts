import path from 'node:path'
import { memberOf } from '../../values/members.js'
import { isFile } from '../paths.js'
import type { Run } from '../run/state.js'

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

/** Whether Ansible would find a module by this name, as far as that can be known without Ansible. */
export function mayBeAnsibles(name: string, run: Run): boolean {
  const short = name.replace(/^ansible\.(builtin|legacy)\./, '')
  if (!short.includes('.'))
    return BUILTIN.has(short) || MOVED.has(short) || MOVED_FAMILIES.has(/^([^_]+)_\w/.exec(short)?.[1] ?? '')
  const collection = /^(\w+\.\w+)\.\w/.exec(name)?.[1]
  if (!collection || short !== name || WHOLE_COLLECTIONS.has(collection)) return false
  // The `ansible` package keeps its collections where only its own Python looks.
  return !run.collections.folderOf(collection) || routeOf(name, run) !== undefined
}

/** What an installed collection's meta/runtime.yml says of one of its names. */
export function routeOf(
  name: string,
  run: Run,
  types = ['action', 'modules'],
): { redirect?: string; actionPlugin?: string } | undefined {
  const found = run.collections.locate(name)
  const file = found && path.join(found.folder, 'meta/runtime.yml')
  if (!found || !file || !isFile(file)) return undefined
  const routing = run.sources.readVariables(file).get('plugin_routing')
  const route = types.map(type => memberOf(memberOf(routing, type), found.name)).find(Boolean)
  if (!route || memberOf(route, 'tombstone')) return undefined
  const [redirect, actionPlugin] = ['redirect', 'action_plugin'].map(key => memberOf(route, key))
  return {
    redirect: typeof redirect === 'string' ? redirect : undefined,
    actionPlugin: typeof actionPlugin === 'string' ? actionPlugin : undefined,
  }
}

/** The name of a filter or a test once its collection's redirects are followed. A circle of them ends where it closes. */
export function redirected(kind: 'filter' | 'test', name: string, run: Run): string {
  const seen = new Set<string>()
  let current = name
  while (!seen.has(current)) {
    seen.add(current)
    current = routeOf(current, run, [kind])?.redirect ?? current
  }
  return current
}
