import { dateTimeFacts } from '../../../src/families/builtin/facts/date-time.js'
import { distributionFacts } from '../../../src/families/builtin/facts/distribution.js'
import { hardwareFacts } from '../../../src/families/builtin/facts/hardware.js'
import { localFacts } from '../../../src/families/builtin/facts/local.js'
import { mountFacts } from '../../../src/families/builtin/facts/mounts.js'
import { dnsFacts, networkFacts } from '../../../src/families/builtin/facts/network.js'
import {
  packageManagerFacts,
  platformFacts,
  pythonFacts,
  serviceManagerFacts,
  userFacts,
} from '../../../src/families/builtin/facts/platform.js'
import { apparmorFacts, selinuxFacts } from '../../../src/families/builtin/facts/security.js'
import { firmwareFacts, virtualFacts } from '../../../src/families/builtin/facts/virtual.js'
import { wildcardPattern } from '../../../src/machine/files/wildcards.js'
import { readSystemFile } from '../../../src/machine/system-files.js'
import { defineModule, type ModuleContext } from '../../../src/module/define.js'
import { InputError } from '../../../src/values/input-error.js'
import type { JsonObject } from '../../../src/values/json.js'

interface Subset {
  name: string
  /** Other names that select it. */
  parts?: RegExp
  /** Left out of `min`. */
  extra?: true
  gather(ctx: ModuleContext, factPath: string): JsonObject | Promise<JsonObject>
}

const SUBSETS: Subset[] = [
  { name: 'network', parts: /^(interfaces|default_ipv[46]|all_ipv[46]_addresses)$/, extra: true, gather: networkFacts },
  {
    name: 'hardware',
    parts: /^(processor(_cores|_count)?|mounts|loadavg)$/,
    extra: true,
    gather: () => ({ ...hardwareFacts(), ...firmwareFacts(), ...mountFacts() }),
  },
  { name: 'virtual', parts: /^virtualization_\w+$/, extra: true, gather: () => virtualFacts() },
  { name: 'apparmor', gather: apparmorFacts },
  { name: 'date_time', gather: () => dateTimeFacts() },
  { name: 'distribution', parts: /^(distribution_\w+|os_family)$/, gather: () => distributionFacts() },
  { name: 'dns', gather: dnsFacts },
  { name: 'env', gather: ({ env }) => ({ env: { ...env } }) },
  { name: 'fips', gather: () => ({ fips: readSystemFile('/proc/sys/crypto/fips_enabled') === '1' }) },
  { name: 'local', gather: localFacts },
  { name: 'pkg_mgr', gather: packageManagerFacts },
  { name: 'platform', parts: /^(system|kernel(_version)?|machine(_id)?|architecture)$/, gather: platformFacts },
  {
    name: 'python',
    parts: /^python_version$/,
    gather: async ctx => pythonFacts(ctx.env, await ctx.interpreterFor('python')),
  },
  { name: 'selinux', gather: selinuxFacts },
  { name: 'service_mgr', gather: serviceManagerFacts },
  { name: 'user', parts: /^(user_\w+|(real|effective)_(user_id|group_ids))$/, gather: ({ env }) => userFacts(env) },
]

/** Ansible's subsets that have no counterpart here. */
const UNGATHERED =
  /^(caps|chroot|cmdline|devices|facter|fibre_channel_wwn|is_chroot|iscsi|lsb|nvme|ohai|ssh_\w+|system_capabilities\w*|systemd)$/

export default defineModule({
  name: 'setup',
  summary: 'Gather facts about this machine',
  notes: [
    `The subsets are ${SUBSETS.map(({ name }) => name).join(', ')}.`,
    'There are no facts about disks or SSH keys, and no sizes of network mounts.',
    'fqdn comes from /etc/hosts, never from DNS. python describes ansible_python_interpreter, or else the python3 on the PATH.',
  ],
  arguments: {
    gather_subset: {
      type: 'list',
      elements: 'str',
      default: ['all'],
      description: 'Subsets, all or min. A leading ! leaves one out.',
    },
    filter: { type: 'list', elements: 'str', default: [], description: 'Keep only the facts that match a pattern.' },
    fact_path: { type: 'path', default: '/etc/ansible/facts.d', description: 'The *.fact files for ansible_local.' },
    gather_timeout: {
      type: 'int',
      default: 10,
      description: 'Without effect: the facts that it limits are not gathered.',
    },
  },
  supportsCheckMode: true,
  returns: { ansible_facts: 'The facts, each named ansible_*.' },
  examples: `
- setup:
    filter: ansible_date_time`,

  async run({ gather_subset, filter, fact_path }, ctx) {
    const gathered = await Promise.all(select(gather_subset, ctx).map(async each => each.gather(ctx, fact_path)))
    const facts = gathered.flatMap(Object.entries).map(([name, value]) => [`ansible_${name}`, value] as const)
    const all = [...facts, ['gather_subset', gather_subset] as const, ['module_setup', true] as const]
    const patterns = filter
      .filter(Boolean)
      .flatMap(text => [text, `ansible_${text}`].map(each => wildcardPattern(each)))
    const kept = patterns.length ? all.filter(([name]) => patterns.some(pattern => pattern.test(name))) : all
    return { ansible_facts: Object.fromEntries(kept) }
  },
})

/** `min` is included by default, even with `!all`. A subset that is asked for by name is always included. */
function select(words: string[], ctx: ModuleContext): Subset[] {
  const names = (subset: Subset, word: string): boolean => word === subset.name || Boolean(subset.parts?.test(word))
  const wanted = words.length ? words.filter(word => !word.startsWith('!')) : ['all']
  const unwanted = words.filter(word => word.startsWith('!')).map(word => word.slice(1))
  for (const word of wanted) {
    if (UNGATHERED.test(word)) ctx.warn(`The facts of the subset '${word}' are not supported, and stay undefined.`)
    else if (word !== 'all' && word !== 'min' && !SUBSETS.some(subset => names(subset, word)))
      throw new InputError(`Bad subset '${word}'. Choose from all, min, ${SUBSETS.map(({ name }) => name).join(', ')}.`)
  }
  return SUBSETS.filter(subset => {
    if (wanted.some(word => names(subset, word))) return true
    if (unwanted.some(word => names(subset, word))) return false
    return subset.extra ? wanted.includes('all') && !unwanted.includes('all') : !unwanted.includes('min')
  })
}
