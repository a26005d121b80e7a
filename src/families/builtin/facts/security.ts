import fs from 'node:fs'
import { readSystemFile } from '../../../machine/system-files.js'
import type { JsonObject } from '../../../values/json.js'

export function selinuxFacts(): JsonObject {
  const enforces = readSystemFile('/sys/fs/selinux/enforce')
  if (!enforces) return { selinux: { status: 'disabled' } }
  const config = readSystemFile('/etc/selinux/config')
  const setting = (name: string): string => new RegExp(`^${name}=(\\w+)`, 'm').exec(config)?.[1] ?? 'unknown'
  return {
    selinux: {
      status: 'enabled',
      mode: enforces === '1' ? 'enforcing' : 'permissive',
      config_mode: setting('SELINUX'),
      type: setting('SELINUXTYPE'),
      policyvers: Number(readSystemFile('/sys/fs/selinux/policyvers')),
    },
  }
}

export const apparmorFacts = (): JsonObject => ({
  apparmor: { status: fs.existsSync('/sys/kernel/security/apparmor') ? 'enabled' : 'disabled' },
})
