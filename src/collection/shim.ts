import { join, quote } from 'shlex'

const NOT_FOUND = {
  failed: true,
  changed: false,
  msg: "trueup is not where this collection was written, nor on PATH. Install it here, or run 'trueup collection' again.",
}

/**
 * Ansible copies a module's one file elsewhere to run it, so this names the installed command in full.
 * WANT_JSON asks for the arguments as a JSON file. Ansible cannot read `#!/usr/bin/env node`, hence the shell.
 */
export const shim = (name: string, command: { node: string; script: string }): string => `#!/bin/sh
# WANT_JSON
# Written by 'trueup collection', which overwrites any edit.
if [ -x ${quote(command.node)} ] && [ -f ${quote(command.script)} ]; then
  exec ${join([command.node, command.script, 'module', name])} "$1"
elif command -v trueup >/dev/null; then
  exec ${join(['trueup', 'module', name])} "$1"
fi
echo ${quote(JSON.stringify(NOT_FOUND))}
exit 1
`
