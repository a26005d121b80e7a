import { spawnSync } from 'node:child_process'

/** Node has no call for this. GNU's cp does it, and where cp is BusyBox's, Python does it as it would for Ansible. */
const COPIERS = [
  ['cp', '--attributes-only', '--dereference', '--preserve=all', '--no-preserve=ownership,timestamps', '--'],
  ['python3', '-ISc', 'import os, shutil, sys; shutil.copystat(*sys.argv[1:]); os.utime(sys.argv[2])'],
] as const

/** Gives `to` the mode, ACL and extended attributes of `from`, as far as this user may set them. */
export function copyExtendedAttributes(from: string, to: string): void {
  if (process.platform !== 'linux') return
  for (const [program, ...args] of COPIERS)
    if (spawnSync(program, [...args, from, to], { stdio: 'ignore' }).status === 0) return
}
