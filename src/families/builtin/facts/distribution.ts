import os from 'node:os'
import { parseEnv } from 'node:util'
import { readSystemFile } from '../../../machine/system-files.js'
import type { JsonObject } from '../../../values/json.js'

/** By os-release's ID, where Ansible's name is not that with a capital. */
const NAMES = new Map(
  Object.entries({
    almalinux: 'AlmaLinux',
    amzn: 'Amazon',
    arch: 'Archlinux',
    centos: 'CentOS',
    linuxmint: 'Linux Mint',
    ol: 'OracleLinux',
    'opensuse-leap': 'openSUSE Leap',
    'opensuse-tumbleweed': 'openSUSE Tumbleweed',
    pop: 'Pop!_OS',
    raspbian: 'Debian',
    rhel: 'RedHat',
    sles: 'SLES',
  }),
)

/** Each family, after the IDs that mark it. */
const FAMILIES: [RegExp, string][] = [
  [/\b(debian|ubuntu)\b/, 'Debian'],
  [/\b(rhel|fedora|centos|amzn)\b/, 'RedHat'],
  [/\b(suse|opensuse|sles)\b/, 'Suse'],
  [/\barch\b/, 'Archlinux'],
]

export function distributionFacts(read = readSystemFile, system = os.type()): JsonObject {
  if (system === 'Darwin') {
    const plist = read('/System/Library/CoreServices/SystemVersion.plist')
    return describe('MacOSX', 'Darwin', /ProductVersion<\/key>\s*<string>([^<]*)/.exec(plist)?.[1], os.release())
  }
  const release = parseEnv(read('/etc/os-release') || read('/usr/lib/os-release')) as NodeJS.Dict<string>
  const { ID: id = system, ID_LIKE: like = '', VERSION: described = '' } = release
  const name = NAMES.get(id) ?? id.charAt(0).toUpperCase() + id.slice(1)
  const family = FAMILIES.find(([mark]) => mark.test(`${id} ${like}`))?.[1] ?? name
  const pointRelease = name === 'Debian' ? /^\d+\.\d+/.exec(read('/etc/debian_version'))?.[0] : undefined
  const codename = release.VERSION_CODENAME || /\((.*)\)/.exec(described)?.[1]
  return {
    ...describe(name, family, pointRelease ?? release.VERSION_ID, codename),
    distribution_minor_version: pointRelease?.split('.')[1],
  }
}

const describe = (name: string, family: string, version = 'NA', codename = 'NA'): JsonObject => ({
  distribution: name,
  distribution_version: version,
  distribution_major_version: version.split('.')[0],
  distribution_release: codename,
  os_family: family,
})
