import fs from 'node:fs'
import type { ArgumentSchema } from './schema.js'

const SELINUX = {
  type: 'str',
  description: "Without effect where SELinux is off, and left to Ansible's module where it is on.",
  refusal: () =>
    fs.existsSync('/sys/fs/selinux/enforce')
      ? 'seuser, serole, setype and selevel are not supported. Install Ansible, or run chcon in a command task.'
      : undefined,
} as const

/** The arguments of every module that makes a file. */
export const FILE_ATTRIBUTE_ARGUMENTS = {
  mode: { type: 'raw', description: "Permissions, in octal ('0644') or as symbols (u=rw,go=r)." },
  owner: { type: 'str', description: "The owner's name or number." },
  group: { type: 'str', description: "The group's name or number." },
  attributes: { type: 'str', aliases: ['attr'], description: 'Flags as chattr takes them, such as +i.' },
  unsafe_writes: {
    type: 'bool',
    description: 'Write in place if the file cannot be replaced. ANSIBLE_UNSAFE_WRITES gives the default.',
  },
  seuser: SELINUX,
  serole: SELINUX,
  setype: SELINUX,
  selevel: SELINUX,
} as const satisfies ArgumentSchema

/** The further arguments of those that write its content. */
export const FILE_WRITE_ARGUMENTS = {
  backup: { type: 'bool', default: false, description: 'Keep the old content in a dated file beside it.' },
  validate: { type: 'str', description: 'A command that must accept the new content, whose path stands for %s.' },
} as const satisfies ArgumentSchema
