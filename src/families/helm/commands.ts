import fs from 'node:fs'
import path from 'node:path'
import { quote } from 'shlex'
import which from 'which'
import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import { stringifyJson } from '../../values/json.js'
import type { Chart } from '../chart/chart.js'
import { flagsIf, type Helm } from '../chart/helm-cli.js'
import type { DeployArguments } from './arguments.js'

const FIRST_VERSIONS = {
  plain_http: '3.13.0',
  reset_then_reuse_values: '3.14.0',
  skip_schema_validation: '3.16.0',
  take_ownership: '3.17.0',
  server_side: '4.0.0',
  force_conflicts: '4.0.0',
}

export async function requireVersion(helm: Helm, args: Partial<DeployArguments>): Promise<void> {
  const current = await helm.version()
  for (const [name, first] of Object.entries(FIRST_VERSIONS)) {
    if (args[name as keyof typeof FIRST_VERSIONS] && !(await helm.isAtLeast(first)))
      throw new InputError(`${name} requires helm >= ${first}, current version is ${current}`)
  }
}

/** The command lines of one task, each as helm 3 or helm 4 wants it. */
export interface Commands {
  helm: Helm
  /** The install or upgrade itself. */
  deploy: string[]
  /** It prints the revision that `deploy` would store. */
  dryRun: string[]
  /** It renders with no cluster. */
  template: string[]
  /** Whether an install applies on the server. */
  isServerSide: boolean
}

export async function commandsFor(
  args: DeployArguments,
  chart: Chart,
  isInstalled: boolean,
  ctx: ModuleContext,
): Promise<Commands> {
  const isFour = await chart.helm.isAtLeast('4.0.0')
  const { helm, postRenderer } = await withPostRenderer(args.post_renderer, chart, isFour, ctx)
  const rendering = [
    args.release_name,
    chart.ref,
    `--namespace=${args.release_namespace}`,
    ...chart.flags,
    ...flagsIf(postRenderer, `--post-renderer=${postRenderer}`),
    ...flagsIf(args.skip_schema_validation, '--skip-schema-validation'),
  ]
  const checking = [
    ...rendering,
    ...flagsIf(args.skip_crds, '--skip-crds'),
    ...flagsIf(args.take_ownership, '--take-ownership'),
  ]
  const isReplacing = args.replace && !isInstalled
  const action = isReplacing
    ? ['install', ...checking, '--replace']
    : [
        'upgrade',
        '-i',
        ...checking,
        ...flagsIf(args.reset_values, '--reset-values'),
        ...flagsIf(args.reuse_values !== undefined, `--reuse-values=${args.reuse_values ? 'True' : 'False'}`),
        ...flagsIf(args.reset_then_reuse_values, '--reset-then-reuse-values'),
      ]
  const isForced = args.force && isInstalled
  const timeout = args.timeout ?? (args.wait ? args.wait_timeout : undefined)
  const applying = isFour ? applyFlags(args, isReplacing) : []
  const deploy = [
    ...action,
    ...flagsIf(args.create_namespace, '--create-namespace'),
    ...flagsIf(args.disable_hook, '--no-hooks'),
    ...flagsIf(args.wait || (args.atomic && isFour), waitFlag(isFour)),
    ...flagsIf(timeout, `--timeout=${timeout}`),
    ...flagsIf(args.atomic, isFour ? '--rollback-on-failure' : '--atomic'),
    ...flagsIf(args.history_max !== undefined, `--history-max=${args.history_max}`),
    ...flagsIf(isForced, isFour ? '--force-replace' : '--force'),
    ...applying,
  ]
  const dry = [(await helm.isAtLeast('3.13.0')) ? '--dry-run=server' : '--dry-run', '--output=json']
  return {
    helm,
    deploy,
    dryRun: [...action, ...flagsIf(timeout, `--timeout=${timeout}`), ...applying, ...dry],
    template: ['template', ...rendering, ...flagsIf(!args.skip_crds, '--include-crds')],
    isServerSide: isFour && !applying.includes('--server-side=false'),
  }
}

/** Helm 4's own wait also judges custom resources, and needs the right to list and watch every kind. */
const waitFlag = (isFour: boolean): string => (isFour ? '--wait=legacy' : '--wait')

/** Helm 4 would apply on the server, which refuses repeated list keys and keeps defaults that a change rules out. */
function applyFlags({ server_side, force_conflicts, force }: DeployArguments, isInstall: boolean): string[] {
  const method = server_side ?? (force_conflicts ? 'auto' : 'false')
  if (method === 'false' && force_conflicts)
    throw new InputError('force_conflicts needs server-side apply. Leave it out, or set server_side to true.')
  if (method !== 'false' && force)
    throw new InputError('force replaces objects, so it cannot go with server_side or force_conflicts. Choose one.')
  // `helm install` knows no auto.
  return [`--server-side=${isInstall ? method !== 'false' : method}`, ...flagsIf(force_conflicts, '--force-conflicts')]
}

export function uninstallCommand(args: DeployArguments, isFour: boolean): string[] {
  const timeout = args.timeout ?? args.wait_timeout
  return [
    'uninstall',
    args.release_name,
    `--namespace=${args.release_namespace}`,
    ...flagsIf(!args.purge, '--keep-history'),
    ...flagsIf(args.disable_hook, '--no-hooks'),
    ...flagsIf(args.wait, waitFlag(isFour)),
    ...flagsIf(timeout, `--timeout=${timeout}`),
  ]
}

/** Helm 4 runs only plugins as post-renderers, so a program gets a plugin that lasts for the task. */
async function withPostRenderer(
  given: string | undefined,
  { helm, scratch }: Chart,
  isFour: boolean,
  ctx: ModuleContext,
): Promise<{ helm: Helm; postRenderer?: string }> {
  const named = given?.includes('/') ? ctx.files.resolve(given) : given
  const command = isFour && named && which.sync(named, { path: ctx.env.PATH, nothrow: true })
  if (!command) return { helm, postRenderer: given }

  const name = 'trueup-post-renderer'
  const plugin = { apiVersion: 'v1', type: 'postrenderer/v1', name, version: '1.0.0', runtime: 'subprocess' }
  const folder = path.join(scratch, 'plugins', name)
  fs.mkdirSync(folder, { recursive: true })
  // Helm splits a plugin's command at spaces, and expands variables in it.
  fs.writeFileSync(`${folder}/run`, `exec ${quote(command)}\n`)
  const runtimeConfig = { platformCommand: [{ command: '/bin/sh', args: [`${folder}/run`] }] }
  fs.writeFileSync(`${folder}/plugin.yaml`, stringifyJson({ ...plugin, runtimeConfig }))
  const theirs = (await helm.run(['env', 'HELM_PLUGINS'], { readOnly: true })).stdout.trim()
  const env = { HELM_PLUGINS: [path.dirname(folder), theirs].join(path.delimiter) }
  return { helm: helm.with({ env }), postRenderer: name }
}
