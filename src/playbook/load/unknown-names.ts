import { INSTALL_ADVICE } from '../../python/install.js'
import { suggest } from '../../values/suggest.js'
import type { Run } from '../run/state.js'
import { BUILTIN, QUALIFIED } from './collections.js'
import { follow, fullNameOf, type RoutedType } from './routing.js'

// What to say of a name that was not found: what to install for it, or which name was meant.

const words = (text: string): string[] => text.trim().split(/\s+/)

/**
 * The commoner short names of modules and lookups, by their collection. With Ansible, its own table is read instead. A
 * name that ends in `_` stands for a family.
 */
const SHORT_NAMES: Partial<Record<RoutedType, Record<string, string>>> = {
  module: {
    [BUILTIN]: `
      apt apt_key apt_repository cron deb822_repository debconf dnf dnf5 dpkg_selections expect group hostname iptables
      known_hosts mount_facts package package_facts pip reboot rpm_key service service_facts subversion systemd
      systemd_service sysvinit user wait_for_connection yum yum_repository`,
    'ansible.posix': 'acl at authorized_key firewalld mount patch seboolean selinux synchronize sysctl',
    'community.general': `
      alternatives apache2_module apk archive bower bundler capabilities cloudflare_dns composer consul consul_ cpanm
      cronvar crypttab dconf deploy_helper django_manage easy_install elasticsearch_plugin etcd3 facter filesystem flatpak
      flatpak_remote gem git_config github_ gitlab_ haproxy hg homebrew homebrew_cask homebrew_tap htpasswd influxdb_
      ini_file interfaces_file ipa_ ipify_facts irc iso_extract java_cert java_keystore jenkins_ jira kernel_blacklist
      keycloak_ ldap_ listen_ports_facts locale_gen lvg lvol lxc_container lxd_container mail make mattermost
      maven_artifact modprobe monit mssql_db nagios nmcli npm nsupdate open_iscsi opkg osx_defaults pacman pagerduty
      pam_limits pamd parted pids pip_package_info pkgng portage puppet python_requirements_info read_csv
      redhat_subscription redis rhsm_release rhsm_repository rocketchat sefcontext selinux_permissive sendgrid seport
      slack snap supervisorctl syslogger telegram terraform timezone ufw xattr xml yarn zfs zypper zypper_repository`,
    'community.crypto': 'acme_ get_certificate luks_device openssh_cert openssh_keypair openssl_',
    // These families are split between two, or have moved from one to the other.
    'amazon.aws community.aws': `
      aws_ cloudformation cloudformation_ cloudfront_ ec2 ec2_ ecs_ efs elb_ iam_ lambda lambda_ rds_ route53 route53_ s3_
      sns sns_topic sqs_queue sts_assume_role`,
    'ansible.windows community.windows': 'win_',
    'ansible.netcommon': 'cli_command cli_config',
    'arista.eos': 'eos_',
    'awx.awx': 'tower_',
    'azure.azcollection': 'azure_',
    'cisco.ios': 'ios_',
    'cisco.nxos': 'nxos_',
    'community.digitalocean': 'digital_',
    'community.docker': 'docker_',
    'community.google': 'gce_',
    'community.grafana': 'grafana_',
    'community.libvirt': 'virt virt_net virt_pool',
    'community.mongodb': 'mongodb_',
    'community.mysql': 'mysql_',
    'community.postgresql': 'postgresql_',
    'community.proxmox': 'proxmox proxmox_kvm',
    'community.rabbitmq': 'rabbitmq_',
    'community.vmware': 'vmware_',
    'community.zabbix': 'zabbix_',
    'containers.podman': 'podman_',
    'f5networks.f5_modules': 'bigip_',
    'google.cloud': 'gcp_',
    'hetzner.hcloud': 'hcloud_',
    'junipernetworks.junos': 'junos_',
    'netbox.netbox': 'netbox_',
    'ngine_io.cloudstack': 'cs_',
    'ngine_io.vultr': 'vultr_',
    'openstack.cloud': 'os_',
    'ovirt.ovirt': 'ovirt_',
  },
  lookup: {
    'amazon.aws': 'aws_',
    'community.general': 'cartesian consul_kv dig dnstxt etcd filetree keyring onepassword passwordstore redis',
    'community.hashi_vault': 'hashi_vault',
  },
}

/** We have every module of these, so any other name in them is a mistake. */
const WHOLE_COLLECTIONS = words('kubernetes.core community.kubernetes trueup.modules')

/** What to install for a full name that was not found, to follow "needs". Undefined if nothing would help. */
export function missingPart(type: RoutedType, written: string, run: Run): string | undefined {
  const [, collection = '', name = ''] = QUALIFIED.exec(follow(type, written, { run }, () => false).name) ?? []
  if (!collection || WHOLE_COLLECTIONS.includes(collection) || run.collections.folderOf(collection)) return undefined
  if (collection !== BUILTIN) return needed([collection], run)
  const isIn = (names: string): boolean =>
    words(names).some(each => (each.endsWith('_') ? name.startsWith(each) : name === each))
  const [homes] = Object.entries(SHORT_NAMES[type] ?? {}).find(([, names]) => isIn(names)) ?? []
  if (!homes) return undefined
  const absent = words(homes).filter(each => each !== BUILTIN && !run.collections.folderOf(each))
  return absent.length ? needed(absent, run) : `ansible-core. ${INSTALL_ADVICE}`
}

function needed(collections: string[], run: Run): string {
  const names = `the collection${collections.length > 1 ? 's' : ''} ${collections.join(' and ')}`
  const command = `'ansible-galaxy collection install ${collections.join(' ')}'`
  // Anyone may publish a collection under a misspelt name.
  const near = nearCollection(collections[0] ?? '', run)
  const lead = near ? `${near} If not, run` : ' Run'
  if (run.installs.first) return `${names}.${lead} ${command}.`
  return `ansible-core and ${names}.${lead} 'pipx install ansible-core', then ${command}.`
}

/** A sentence that suggests a collection with nearly this name, or nothing. */
export const nearCollection = (collection: string, run: Run): string =>
  suggest(collection, [BUILTIN, ...WHOLE_COLLECTIONS, ...run.collections.names()])

/** For a role, a playbook or a group that was not found: a sentence on its collection, if that is not installed. */
export function collectionHint(name: string, run: Run): string {
  const collection = /\.ya?ml$/.test(name) ? undefined : QUALIFIED.exec(name)?.[1]
  if (!collection || run.collections.folderOf(collection)) return ''
  return ` It needs ${needed([collection], run)}`
}

/** A sentence that suggests another name, or nothing. `collections` are those in which a short name was sought. */
export function didYouMean(
  type: RoutedType,
  name: string,
  ours: Iterable<string>,
  run: Run,
  collections: string[] = [],
): string {
  const [, collection, last = name] = QUALIFIED.exec(name) ?? []
  const searched = collection ? [collection] : [...collections, BUILTIN]
  const theirs = (type === 'module' ? (['module', 'action'] as const) : [type]).flatMap(each => [
    ...searched.flatMap(one => run.collections.redirectedNames(one, each)),
    ...run.plugins.namesOf(each, last),
  ])
  const asShort = (full: string): string[] =>
    searched.flatMap(each => (full.startsWith(`${each}.`) ? full.slice(each.length + 1) : []))
  const own = [...ours].flatMap(each => (collection === BUILTIN ? [each, fullNameOf(each)] : each))
  const elsewhere = theirs.find(each => each !== name && !each.startsWith(BUILTIN) && each.endsWith(`.${last}`))
  return (
    suggest(name, own) ||
    suggest(name, collection ? theirs : [...theirs, ...theirs.flatMap(asShort)]) ||
    (elsewhere ? ` Did you mean '${elsewhere}'?` : '')
  )
}

/** What follows the news that there is no such name. */
export function unknownHint(...given: Parameters<typeof didYouMean>): string {
  const [type, name, , run] = given
  const suggestion = didYouMean(...given)
  const end = follow(type, fullNameOf(name), { run }, () => false).name
  if (end !== fullNameOf(name)) return ` It redirects to '${end}', which does not exist.`
  if (suggestion || run.installs.first || !end.startsWith(`${BUILTIN}.`)) return suggestion
  return ` If it is one of Ansible's, it needs Ansible. ${INSTALL_ADVICE}`
}
