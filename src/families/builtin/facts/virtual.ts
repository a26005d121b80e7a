import fs from 'node:fs'
import { readSystemFile } from '../../../machine/system-files.js'
import type { JsonObject } from '../../../values/json.js'

const DMI = '/sys/devices/virtual/dmi/id'

/** A technology, and a file that shows it by holding a pattern or by being there. The innermost come first. */
type Sign = [technology: string, file: string, pattern?: RegExp]

const CONTAINERS: Sign[] = [
  ['docker', '/proc/1/cgroup', /\/docker(\/|-[\da-f]+\.scope)/],
  ['lxc', '/proc/1/cgroup', /\/lxc\/|\/machine\.slice\/machine-lxc/],
  ['containerd', '/proc/1/cgroup', /\/system\.slice\/containerd\.service/],
  ['lxc', '/proc/1/environ', /(^|\0)container=lxc/],
  ['podman', '/proc/1/environ', /(^|\0)container=podman/],
  ['container', '/proc/1/environ', /(^|\0)container=(?!lxc|podman)[^\0]/],
  ['docker', '/.dockerenv'],
]

const MACHINES: Sign[] = [
  ['xen', '/proc/xen'],
  ['kvm', `${DMI}/product_name`, /^(KVM|KVM Server|Bochs|AHV)$/],
  ['oVirt', `${DMI}/sys_vendor`, /^oVirt$/],
  ['RHV', `${DMI}/product_family`, /^RHV$/],
  ['VMware', `${DMI}/product_name`, /^VMware/],
  ['openstack', `${DMI}/product_name`, /^OpenStack (Compute|Nova)$/],
  ['xen', `${DMI}/bios_vendor`, /^Xen$/],
  ['virtualbox', `${DMI}/bios_vendor`, /^innotek GmbH$/],
  ['kvm', `${DMI}/bios_vendor`, /^(Amazon EC2|DigitalOcean|Hetzner)$/],
  ['kvm', `${DMI}/sys_vendor`, /^(QEMU|Amazon EC2|DigitalOcean|Google|Scaleway|Nutanix)$/],
  ['KubeVirt', `${DMI}/sys_vendor`, /^KubeVirt$/],
  ['VirtualPC', `${DMI}/sys_vendor`, /^Microsoft Corporation$/],
  ['parallels', `${DMI}/sys_vendor`, /^Parallels/],
  ['openstack', `${DMI}/sys_vendor`, /^OpenStack Foundation$/],
  ['kvm', '/proc/cpuinfo', /^model name.*QEMU Virtual CPU/m],
]

const HYPERVISORS: Sign[] = [
  ['kvm', '/proc/modules', /^kvm /m],
  ['virtualbox', '/proc/modules', /^vboxdrv /m],
  ['kvm', '/dev/kvm'],
]

/** `read` gives undefined for a file that is not there. */
export function virtualFacts(read = readIfPresent): JsonObject {
  const shown = (signs: Sign[]): string[] =>
    signs.flatMap(([technology, file, pattern]) => {
      const text = read(file)
      return text !== undefined && (pattern?.test(text) ?? true) ? technology : []
    })
  const containers = [...shown(CONTAINERS), read('/run/systemd/container') || []].flat()
  const virtio = shown([['kvm', '/proc/modules', /^virtio /m]])
  const guests = [...containers, ...(containers.length ? ['container'] : []), ...shown(MACHINES)]
  const hosts = shown(HYPERVISORS)
  if (hosts.length === 0) guests.push(...virtio)
  return {
    virtualization_type: guests[0] ?? hosts[0] ?? 'NA',
    virtualization_role: guests.length ? 'guest' : hosts.length ? 'host' : 'NA',
    virtualization_tech_guest: [...new Set(guests)],
    virtualization_tech_host: [...new Set(hosts)],
  }
}

/** Only files with text are opened: /dev/kvm is not one. */
const readIfPresent = (file: string): string | undefined =>
  !fs.existsSync(file) ? undefined : file.startsWith('/dev/') ? '' : readSystemFile(file)

const FIRMWARE = `bios_date bios_vendor bios_version board_asset_tag board_name board_serial board_vendor board_version
  chassis_asset_tag chassis_serial chassis_vendor chassis_version product_name product_serial product_uuid
  product_version`.split(/\s+/)

export const firmwareFacts = (): JsonObject => ({
  ...Object.fromEntries(FIRMWARE.map(name => [name, readSystemFile(`${DMI}/${name}`) || 'NA'])),
  system_vendor: readSystemFile(`${DMI}/sys_vendor`) || 'NA',
})
