import type { Status } from '../playbook/events.js'
import type { RunOptions } from '../playbook/run/state.js'
import { painter, type Paint } from './paint.js'
import type { ResultFormat } from './result-format.js'

export interface Writers {
  out: (text: string) => void
  err: (text: string) => void
}

export interface TextOptions extends Writers {
  paint: Paint
  verbosity: number
  width: number
  /** Results with these statuses are left out, and so is the heading of a task that has no others. */
  hidden: Status[]
  format: ResultFormat
  /** The lines around each change in a diff. */
  diffContext: number
  /** With `check_mode_markers`: whether the run as a whole is in check mode. */
  markers?: { isDryRun: boolean }
  showsArguments: boolean
  showsPathOnFailure: boolean
  failsToStderr: boolean
}

/** How the settings would have text shown on `stream`. */
export function textOptionsFor(
  { settings: { config }, verbosity, env, check }: RunOptions,
  { out, err }: Writers,
  stream: { isTTY?: boolean; columns?: number } = {},
): TextOptions {
  // community.general's callback, which `callback_result_format` replaced.
  const isYaml = /^(community\.general\.|ansible\.(builtin|legacy)\.)?yaml$/.test(config.get('DEFAULT_STDOUT_CALLBACK'))
  return {
    out,
    err,
    paint: painter(stream, env, { always: config.get('ANSIBLE_FORCE_COLOR'), never: config.get('ANSIBLE_NOCOLOR') }),
    verbosity,
    width: Math.max(80, stream.columns ?? 0),
    hidden: [
      ...(config.get('callback.default.display_ok_hosts') ? [] : ['ok' as const]),
      ...(config.get('callback.default.display_skipped_hosts') ? [] : ['skipped' as const]),
    ],
    format: {
      syntax: isYaml ? 'yaml' : config.get('callback.default.result_format'),
      isPretty: config.get('callback.default.pretty_results'),
      indent: Math.max(0, config.given('callback.default.result_indentation') ?? (isYaml ? 2 : 4)),
    },
    diffContext: Math.max(0, config.get('DIFF_CONTEXT')),
    markers: config.get('callback.default.check_mode_markers') ? { isDryRun: check } : undefined,
    showsArguments: config.get('DISPLAY_ARGS_TO_STDOUT'),
    showsPathOnFailure: config.get('callback.default.show_task_path_on_failure'),
    failsToStderr: config.get('callback.default.display_failed_stderr'),
  }
}
