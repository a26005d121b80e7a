import { execFile, spawnSync } from 'node:child_process'
import fs from 'node:fs'
import path from 'node:path'
import memoize from 'lodash/memoize.js'
import which from 'which'
import { splitWords } from '../machine/processes/command-line.js'

/** An ansible-core of the user's. */
export interface Install {
  /** The command that starts its Python. */
  python: string[]
  /** Its `ansible` package. */
  folder: string
  version: string
  /** Those of its Python's import path that hold collections. */
  collectionRoots: string[]
}

export const INSTALL_ADVICE =
  "Install it, as with 'pipx install --include-deps ansible', so that ansible-playbook is on the PATH."

/** Imports nothing of Ansible's but its version, which is quick. */
const PROBE = `
import sys; sys.path[:] = filter(None, sys.path)
import json, os, ansible.release as release
roots = [each for each in sys.path if os.path.isdir(each + "/ansible_collections")]
print("\\n" + json.dumps({"folder": os.path.dirname(release.__file__), "version": release.__version__, "collectionRoots": roots}))`

const PROBE_ARGUMENTS = ['-B', '-c', PROBE]
const TIMEOUT_MS = 30_000

function installIn(output: string, python: string[]): Install | undefined {
  const answer = /^\{"folder".*/m.exec(output)?.[0]
  return answer ? { ...(JSON.parse(answer) as Omit<Install, 'python'>), python } : undefined
}

function isSupported({ version }: Install): boolean {
  const [major = 0, minor = 0] = version.split('.').map(part => Number.parseInt(part))
  return major > 2 || (major === 2 && minor >= 17)
}

/** Finds the user's Ansible. Nothing is started until one is asked for. */
export class Installs {
  private readonly preferred = new Set<string>()
  private readonly probed = new Map<string, Install | undefined>()
  private chosen: Install | undefined
  private discovered: string | undefined
  private ofCommand: string[] | undefined
  private readonly closing = new AbortController()
  /** What `probeEarly` finds, if it was called. */
  early: Promise<Install | undefined> | undefined

  constructor(private readonly env: NodeJS.ProcessEnv) {}

  /** A value of `ansible_python_interpreter` for this machine. */
  prefer(interpreter: string): void {
    if (!isAutomatic(interpreter)) this.preferred.add(interpreter)
  }

  /** The one whose code runs. A release that is too old, as a distribution's often is, comes last. */
  get first(): Install | undefined {
    return (this.chosen ??= this.find(isSupported) ?? this.find(() => true))
  }

  /** A virtual environment with ansible-core alone does not hide the collections that came with the command. */
  find(isWanted: (install: Install) => boolean): Install | undefined {
    for (const python of this.candidates()) {
      const key = python.join('\0')
      if (!this.probed.has(key)) this.probed.set(key, installIn(this.output([...python, ...PROBE_ARGUMENTS]), python))
      const install = this.probed.get(key)
      if (install && isWanted(install)) return install
    }
    return undefined
  }

  /** Asks the likeliest Python in the background, to spare `first` the wait. It chooses nothing. */
  probeEarly(): Promise<Install | undefined> {
    return (this.early ??= this.probeInBackground())
  }

  close(): void {
    this.closing.abort()
  }

  /** `ansible_playbook_python`, as far as that is known without starting anything. */
  get playbookPython(): string {
    return this.playbookPythonOr(this.ofCommand?.[0] ?? 'python3')
  }

  /** Remembered, since each host's variables ask for it. */
  private readonly playbookPythonOr = memoize((fallback: string): string => {
    const named = this.commands().flatMap(({ python }) => python ?? [])[0]
    return this.onPath(named ?? fallback)[0] ?? 'python3'
  })

  /** The first of Ansible's list that starts here. A version manager leaves shims that do not. */
  discover(install: Install): string[] {
    this.discovered ??= discoverable(install).find(
      name => this.onPath(name).length && this.output([name, '-c', 'print(1)']),
    )
    return this.discovered ? [this.discovered] : install.python
  }

  private *candidates(): Generator<string[]> {
    if (this.chosen) yield this.chosen.python
    for (const each of this.preferred) yield splitWords(each)
    this.ofCommand ??= this.commands()
      .slice(0, 1)
      .flatMap(({ file, python }) => python ?? this.askCommand(file) ?? [])
    if (this.ofCommand.length) yield this.ofCommand
    yield ['python3']
  }

  /** Each ansible-playbook on the PATH that is not trueup, with the Python that its first lines name. */
  private commands(): { file: string; python: string | undefined }[] {
    return this.onPath('ansible-playbook').flatMap(file => {
      const head = fs.readFileSync(file, 'latin1').slice(0, 1024)
      if (/^#!.*\bnode\b/.test(head) || /\btrueup(\.cjs)?["']? +(play|"\$@")/.test(head)) return []
      // pip writes the second form when the path is long or has a space.
      const [, plain, quoted] =
        /^#! *(?:\S*\/env +)?(\S*python[\d.]*)\s|^'''exec' "?(.*?python[\d.]*)"? /m.exec(head) ?? []
      return { file, python: plain ?? quoted }
    })
  }

  /** A version manager's shim names no Python. */
  private askCommand(file: string): string | undefined {
    return /^ *python version = .*\((\/.*)\)$/m.exec(this.output([file, '--version']))?.[1]
  }

  private async probeInBackground(): Promise<Install | undefined> {
    const [python = []] = this.candidates()
    const key = python.join('\0')
    if (this.probed.has(key)) return this.probed.get(key)
    const [program = '', ...args] = [...python, ...PROBE_ARGUMENTS]
    const options = { env: this.env, timeout: TIMEOUT_MS, signal: this.closing.signal }
    const output = await new Promise<string>(resolve =>
      execFile(program, args, options, (error, stdout) => resolve(error ? '' : stdout)).stdin?.end(),
    )
    const install = installIn(output, python)
    // A task may yet install Ansible where there is none.
    if (install) this.probed.set(key, install)
    return install
  }

  private output([program = '', ...args]: string[]): string {
    return spawnSync(program, args, { env: this.env, timeout: TIMEOUT_MS, encoding: 'utf8' }).stdout ?? ''
  }

  private onPath(name: string): string[] {
    const found = which.sync(name, { path: this.env.PATH, nothrow: true, all: true }) ?? []
    return found.map(each => path.resolve(each))
  }
}

/** The Pythons that this release of ansible-core looks for on a host, in order. */
export function discoverable({ version }: Pick<Install, 'version'>): string[] {
  const minor = Number(version.split('.')[1])
  const newest = minor >= 20 ? 14 : minor >= 18 ? 13 : 12
  return [...Array.from({ length: 6 }, (_, older) => `python3.${newest - older}`), '/usr/bin/python3', 'python3']
}

/** `auto`, `auto_silent` and the like. */
export const isAutomatic = (interpreter: string): boolean => /^(auto(_|$)|$)/.test(interpreter)
