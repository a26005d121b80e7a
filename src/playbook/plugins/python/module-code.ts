import fs from 'node:fs'
import type { Finished } from '../../../machine/processes/processes.js'
import type { Install } from '../../../python/install.js'
import {
  findSource,
  importNameOf,
  sourcesOf,
  type Library,
  type Source,
  type Sources,
} from '../../../python/module-sources.js'
import type { Answer, Session } from '../../../python/process.js'
import type { Job } from '../../../python/worker.js'
import { InputError } from '../../../values/input-error.js'
import { writeJsonValue } from '../../../values/json-writer.js'
import type { Dict } from '../../../values/value.js'
import type { Run } from '../../run/state.js'
import type { Modes } from '../script-module.js'

const known = new WeakMap<Run, Map<string, ModuleCode>>()

/** `isSent` is for a worker that cannot read this machine's files. */
export function moduleCode(file: string, install: Install, run: Run, isSent = false): ModuleCode {
  const all = known.get(run) ?? new Map<string, ModuleCode>()
  const code = all.get(`${isSent} ${file}`) ?? new ModuleCode(file, install, run, isSent)
  known.set(run, all.set(`${isSent} ${file}`, code))
  return code
}

/** A module that is built on Ansible's `AnsibleModule`, as a worker needs it. */
export class ModuleCode {
  private readonly entry: string
  private readonly library: Library
  private found: Sources | undefined

  constructor(
    private readonly file: string,
    install: Install,
    private readonly run: Run,
    private readonly isSent: boolean,
  ) {
    this.entry = importNameOf(file, install)
    this.library = {
      install,
      folders: () => run.plugins.moduleUtils,
      collectionFolder: collection => run.collections.folderOf(collection),
      redirectOf: qualified => run.collections.routeOf('module_utils', qualified)?.redirect,
    }
  }

  readonly answers: Session['answers'] = {
    source: ({ name }: { name: string }) => this.prepared(findSource(name, this.library)),
  }

  sources(): Sources {
    this.found ??= new Map(
      Array.from(sourcesOf(this.file, this.library), ([name, each]) => [name, this.prepared(each)]),
    )
    return this.found
  }

  /** The arguments of `run` in worker/modules.py. `ofHost` has the switches that a host's variables decide. */
  order(
    name: string,
    args: Dict,
    { checkMode, diffMode, noLog }: Modes,
    cwd: string | undefined,
    ofHost: object = {},
  ): object {
    const { verbosity, settings } = this.run.options
    const { config } = settings
    const switches = {
      check_mode: checkMode,
      diff: diffMode,
      // Without it, AnsibleModule writes its arguments to the system's log.
      no_log: noLog || config.get('DEFAULT_NO_TARGET_SYSLOG'),
      verbosity,
      module_name: name,
      version: this.library.install.version,
      syslog_facility: config.get('DEFAULT_SYSLOG_FACILITY'),
      target_log_info: config.get('TARGET_LOG_INFO'),
      rlimit_nofile: config.get('PYTHON_MODULE_RLIMIT_NOFILE'),
      selinux_special_fs: config.get('DEFAULT_SELINUX_SPECIAL_FS'),
      shell_executable: config.get('DEFAULT_EXECUTABLE'),
      remote_tmp: config.get('shell.sh.remote_tmp'),
      ...ofHost,
    }
    return { name: this.entry, arguments: writeJsonValue(args, { asciiOnly: true }), switches, cwd: cwd ?? null }
  }

  /** `env` goes on top of the worker's own, before the module's imports are done. */
  job(order: object, env: Record<string, string> = {}): Job {
    return {
      key: JSON.stringify([this.file, env]),
      sources: () => this.sources(),
      warm: { call: 'modules.warm', args: { name: this.entry, env } },
      task: { call: 'modules.run', args: { ...order, env } },
    }
  }

  finished(answer: Answer): Finished {
    if ('exit' in answer) return { ...answer, rc: answer.exit }
    throw new InputError(`The module ${this.file} failed: ${'error' in answer ? answer.error : 'it did not exit'}.`)
  }

  private prepared(source: Source | null): Source | null {
    return this.isSent && source?.file ? { ...source, text: fs.readFileSync(source.file, 'utf8') } : source
  }
}
