import { guarded, type GuardSettings, type Guarded } from '../../../module/foreign-code.js'
import type { ModuleRuntime } from '../../../module/runtime.js'
import { learnVault } from '../../../module/secrets/learn-values.js'
import { endingOf, placeIn } from '../../../python/faults.js'
import { INSTALL_ADVICE, type Installs } from '../../../python/install.js'
import type { Answer, Call, Notice, Session } from '../../../python/process.js'
import type { Job } from '../../../python/worker.js'
import type { Workers } from '../../../python/workers.js'
import { InputError } from '../../../values/input-error.js'
import { UndefinedError } from '../../../values/value.js'
import type { Emit } from '../../events.js'
import type { Config } from '../../settings/config.js'
import { deprecationNotice } from './deprecation.js'

export interface ControllerParts {
  installs: Installs
  workers: Workers
  modules: ModuleRuntime
  config: Config
  env: NodeJS.ProcessEnv
  emit: Emit
  /** What plugins read of Ansible's command line. */
  flags: object
  collectionRoots(): string[]
}

/** Who calls a plugin. */
export interface Caller extends Pick<Session, 'signal' | 'answers'>, Partial<Pick<Guarded, 'env'>> {
  isCensored?(): boolean
}

export interface PluginJob extends Job {
  file: string
  /** A filter runs without Ansible's loader if there is none, or if it has no use for it, and then starts sooner. */
  ansible?: 'wanted' | 'unused'
}

const WITHOUT_LOADER: Call = { call: 'functions.set_up', args: {} }

/** Runs the Python plugins that Ansible runs on its controller: all but modules. */
export class Controller {
  constructor(private readonly parts: ControllerParts) {}

  /** As `run`, for a plugin that a task calls, which check mode must guard. */
  runGuarded(job: PluginJob, caller: Caller, guard: Omit<GuardSettings, 'env'>): Promise<unknown> {
    return guarded(this.parts.modules, { ...guard, env: this.parts.env }, ({ answers, ...own }) =>
      this.run(job, { ...caller, ...own, answers: { ...caller.answers, ...answers } }),
    )
  }

  /** Starts the Python that a job will need, beside the tasks before it. None of the plugin's code runs. */
  async startEarly({ ansible }: PluginJob): Promise<void> {
    const { installs, workers, env } = this.parts
    const install = await installs.probeEarly()
    // The loader's set-up depends on collections that may be found later.
    if (install && ansible === 'unused') workers.start({ python: install.python, env, setUp: WITHOUT_LOADER })
  }

  /** Gives what the job's task returned, or throws with the plugin's file and line. */
  async run(job: PluginJob, caller: Caller): Promise<unknown> {
    const { installs, workers, modules, emit } = this.parts
    const { file } = job
    await installs.early
    const install = installs.first
    if (!install && !job.ansible) throw new InputError(`${file} needs Ansible. ${INSTALL_ADVICE}`)
    const setting = {
      python: install?.python ?? ['python3'],
      env: caller.env ?? this.parts.env,
      setUp: install && job.ansible !== 'unused' ? this.setUp() : WITHOUT_LOADER,
    }
    const isQuiet = (): boolean => caller.isCensored?.() ?? false
    const onNotice = (notice: Notice): void => {
      if (notice.notice === 'vault') learnVault(modules.secrets, Buffer.from(notice.text, 'base64'))
      else if (!isQuiet()) this.show(notice)
    }
    const answer = await workers.run(setting, { ...job, task: { ...job.task, file } }, { ...caller, onNotice })
    if (caller.signal?.aborted) {
      const place = placeIn(answer.stderr, file)
      if (place) emit({ event: 'warning', message: `A plugin was stopped at ${place}.` })
      caller.signal.throwIfAborted()
    }
    const printed = answer.stdout + answer.stderr
    if (printed && !isQuiet()) process.stderr.write(modules.secrets.mask(printed))
    return valueOf(answer, file)
  }

  private setUp(): Call {
    const { flags } = this.parts
    return { call: 'controller.set_up', args: { collection_roots: this.parts.collectionRoots(), flags } }
  }

  private show({ notice, text, when, collection }: Notice): void {
    const { emit, config } = this.parts
    if (notice === 'display') emit({ event: 'listing', lines: text.split('\n') })
    else if (notice === 'warning') emit({ event: 'warning', message: text })
    else if (config.get('DEPRECATION_WARNINGS'))
      emit({ event: 'warning', message: deprecationNotice(text, when, collection) })
  }
}

function valueOf(answer: Answer, file: string): unknown {
  if ('error' in answer) throw new (answer.isUndefined ? UndefinedError : InputError)(answer.error)
  if ('exit' in answer)
    throw new InputError(`Python ${endingOf(answer.exit)} (${placeIn(answer.stderr, file) ?? file}).`)
  return 'value' in answer ? answer.value : undefined
}
