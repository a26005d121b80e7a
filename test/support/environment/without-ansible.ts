// trueup uses any Ansible that PATH leads to, so the tests would pass or fail by what the machine has installed.
import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import fs from 'node:fs'
import path from 'node:path'
import which from 'which'

/**
 * Takes Ansible off this process's PATH, and leaves a `python3` with the standard library alone. The folder where
 * Ansible was goes into TRUEUP_TEST_ANSIBLE, unless that is set. What the new PATH needs is kept in `cache`.
 */
export function hideAnsible(cache) {
  const folders = (process.env.PATH ?? '').split(path.delimiter)
  if (folders[0].startsWith(cache)) return

  const having = folders.filter(folder => fs.existsSync(path.join(folder, 'ansible-playbook')))
  process.env.TRUEUP_TEST_ANSIBLE ??= having.find(hasRealAnsible) ?? ''
  delete process.env.PYTHONPATH

  const python = which.sync('python3', { nothrow: true })
  const stamps = [...having, ...(python ? [python] : [])].map(each => [each, fs.statSync(each).mtimeMs])
  const home = path.join(cache, createHash('sha256').update(String(stamps)).digest('hex').slice(0, 12))
  if (!fs.existsSync(home)) build(home, python, having)
  const replaced = folders.map(each => (having.includes(each) ? path.join(home, String(having.indexOf(each))) : each))
  process.env.PATH = [path.join(home, 'bin'), ...replaced].join(path.delimiter)
}

/** trueup too can be linked as ansible-playbook. */
function hasRealAnsible(folder) {
  return !/^#!.*\bnode\b/.test(fs.readFileSync(path.join(folder, 'ansible-playbook'), 'latin1'))
}

/** An empty virtual environment, and for each of the folders a numbered one with links to its other programs. */
function build(home, python, folders) {
  const draft = `${home}-${process.pid}`
  fs.mkdirSync(draft, { recursive: true })
  if (python) execFileSync(python, ['-m', 'venv', '--without-pip', draft])
  for (const [index, folder] of folders.entries()) {
    fs.mkdirSync(path.join(draft, String(index)))
    for (const name of fs.readdirSync(folder).filter(each => !each.startsWith('ansible')))
      fs.symlinkSync(path.resolve(folder, name), path.join(draft, String(index), name))
  }
  try {
    fs.renameSync(draft, home)
  } catch (error) {
    // Another test file may have got there first.
    if (!fs.existsSync(home)) throw error
    fs.rmSync(draft, { recursive: true })
  }
}
