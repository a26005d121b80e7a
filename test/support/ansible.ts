// The real Ansible, for the tests that ask for it. Other tests find none.
import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import { cleanEnv, folderWith, standIns } from './command.js'

/** The folder of ansible-playbook: TRUEUP_TEST_ANSIBLE, or else the one that was on PATH. */
export const ansibleBin = process.env.TRUEUP_TEST_ANSIBLE && path.resolve(process.env.TRUEUP_TEST_ANSIBLE)
if (ansibleBin && !fs.existsSync(path.join(ansibleBin, 'ansible-playbook')))
  throw new Error(`TRUEUP_TEST_ANSIBLE is ${ansibleBin}, which has no ansible-playbook. Set it to the folder that has.`)

/** For a test's options: `t.test(name, { skip }, ...)`. */
export const skip = !ansibleBin && 'needs Ansible: put it on PATH, or set TRUEUP_TEST_ANSIBLE to its bin folder'

/** A script under the name that each release of ansible-core looks for first. */
export const asNewestPython = (script, folder = '.') =>
  Object.fromEntries([12, 13, 14].map(minor => [`${folder}/python3.${minor}`, script]))

/** Discovery takes the newest Python on PATH by name. Here that leads to Ansible's own, whatever else the machine has. */
const python = path.join(ansibleBin ?? '', 'python3')
const newest = ansibleBin && fs.existsSync(python) && folderWith(asNewestPython(`#!/bin/sh\nexec '${python}' "$@"\n`))

/** For the `env` option of `play`, `runHere` and the like. It leaves out the collections in the user's home. */
export const ansibleEnv = {
  PATH: [standIns, ansibleBin, newest, process.env.PATH].filter(Boolean).join(path.delimiter),
  ANSIBLE_HOME: folderWith(),
  LC_ALL: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
}

/** Runs one of Ansible's own commands, such as ansible-playbook. */
export const realAnsible = (program, args, { env = {}, ...options } = {}) =>
  execa(path.join(ansibleBin, program), args, {
    env: { ...cleanEnv, ...ansibleEnv, HOME: ansibleEnv.ANSIBLE_HOME, ...env },
    extendEnv: false,
    all: true,
    input: '',
    ...options,
  })

/** As `skip`, for a test that holds only for some versions of ansible-core, such as '2.20'. */
export async function skipUnless(...versions) {
  if (skip) return skip
  const { stdout } = await realAnsible('ansible-config', ['--version'])
  return (
    !versions.some(version => stdout.includes(`[core ${version}.`)) && `only for ansible-core ${versions.join(' or ')}`
  )
}
