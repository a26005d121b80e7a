import { Helm, flagsIf, operand } from '../../src/families/chart/helm-cli.js'
import { addressOf } from '../../src/families/chart/logins.js'
import { LOGIN_ARGUMENTS } from '../../src/families/helm/arguments.js'
import { OUTPUT_RETURNS, notRun } from '../../src/families/helm/outcome.js'
import { digestOf, installedPlugins, isBehind, pluginIn, type Plugin } from '../../src/families/helm/plugins/plugins.js'
import { folderFor, installFrom } from '../../src/families/helm/plugins/source.js'
import { inTurn } from '../../src/machine/files/locks.js'
import { defineModule, type ModuleContext, type ModuleResult } from '../../src/module/define.js'
import type { ArgumentSchema, Arguments } from '../../src/module/schema.js'
import { InputError } from '../../src/values/input-error.js'

const ARGUMENTS = {
  state: {
    type: 'str',
    default: 'present',
    choices: ['present', 'absent', 'latest'],
    description: 'latest updates a plugin that is installed.',
  },
  plugin_path: { type: 'path', description: 'For present: a folder, or the URL of a git repository or an archive.' },
  plugin_name: { type: 'str', description: 'For absent and latest: the name in its plugin.yaml.' },
  plugin_version: {
    type: 'str',
    description: 'The tag, commit or range to install from git. By default, the newest commit.',
  },
  verify: {
    type: 'bool',
    description: 'Whether helm 4 demands a valid signature. By default, it checks one if the plugin has one.',
  },
  keyring: {
    type: 'path',
    description: 'The public keys for helm 4 to check against. It makes verify default to true.',
  },
  ...LOGIN_ARGUMENTS,
} as const satisfies ArgumentSchema

const UNSIGNED = /does not support verification|no provenance file/

export default defineModule({
  name: 'helm_plugin',
  summary: 'Install, update or uninstall a helm plugin',
  notes: [
    'It needs no cluster. The arguments that name one are accepted, and not used.',
    'present leaves an installed plugin as it is, whatever its version. Check mode runs none of its hooks.',
  ],
  arguments: ARGUMENTS,
  exclusive: [['plugin_name', 'plugin_path']],
  supportsCheckMode: true,
  returns: { msg: 'What was done.', ...OUTPUT_RETURNS },
  examples: `
- helm_plugin: {plugin_path: https://git.example/shop/helm-audit.git, plugin_version: v1.2.0}
- helm_plugin: {plugin_name: audit, state: absent}`,

  run(args, ctx) {
    const { state } = args
    const needed = state === 'present' ? 'plugin_path' : 'plugin_name'
    const subject = args[needed]
    if (subject === undefined) throw new InputError(`state is ${state} but all of the following are missing: ${needed}`)
    const helm = new Helm(ctx, { binary: args.binary_path })

    return inTurn('plugins', ctx, async () => {
      const installed = await installedPlugins(helm, ctx)
      if (state === 'present') return install(subject, installed, args, helm, ctx)
      const plugin = installed.find(({ name }) => name === subject)
      if (plugin) return state === 'latest' ? update(plugin, helm, ctx) : uninstall(plugin, helm, ctx)
      return {
        ...notRun(),
        msg: state === 'latest' ? 'Plugin not found' : 'Plugin not found or is already uninstalled',
      }
    })
  },
})

async function install(
  source: string,
  installed: Plugin[],
  args: Arguments<typeof ARGUMENTS>,
  helm: Helm,
  ctx: ModuleContext,
): Promise<ModuleResult> {
  const url = operand(addressOf(source, ctx).url)
  const [folder, isFour] = [await folderFor(url, helm, ctx), await helm.isAtLeast('4')]
  const verify = args.verify ?? (args.keyring ? true : undefined)
  if (verify && !isFour)
    ctx.warn('Helm 3 cannot check the signature of a plugin, so verify and keyring have no effect.')
  const commandFor = (from: string, isChecked = verify): string[] => [
    'plugin',
    'install',
    from,
    ...flagsIf(args.plugin_version, `--version=${args.plugin_version}`),
    ...flagsIf(isFour && isChecked === false, '--verify=false'),
    ...flagsIf(isFour && args.keyring, `--keyring=${args.keyring}`),
  ]

  const skipped = notRun(helm.commandLine(commandFor(url)))
  const exists = { ...skipped, msg: 'Plugin already exists' }
  // Helm would install a second plugin of the same name, and then refuse to load either.
  const localName = pluginIn(url, ctx)?.name
  if (ctx.files.stat(folder) || installed.some(({ name }) => name === localName)) return exists
  const done = { changed: true, msg: 'Plugin installed successfully' }
  if (ctx.checkMode) return { ...skipped, ...done }

  const output = await installFrom(source, folder, helm, ctx, async (configured, from) => {
    const first = await configured.attempt(commandFor(from))
    if (first.rc === 0 || verify !== undefined || !UNSIGNED.test(first.stderr)) return first
    ctx.warn(`The plugin ${url} is not signed. Set verify to true to refuse it, or to false to drop this warning.`)
    return configured.attempt(commandFor(from, false))
  })
  if (output.rc === 0) return { ...output, ...done }
  if (output.stderr.includes('plugin already exists')) return exists
  // What a failed install hook leaves would look like an installed plugin in the next run.
  ctx.files.remove(folder)
  throw helm.failure(output)
}

async function update(plugin: Plugin, helm: Helm, ctx: ModuleContext): Promise<ModuleResult> {
  const command = ['plugin', 'update', operand(plugin.name)]
  const resultOf = (changed: boolean): ModuleResult => ({
    changed,
    msg: changed ? 'Plugin updated successfully' : 'Plugin is up to date',
  })
  if (ctx.checkMode) {
    const behind = await isBehind(plugin, ctx)
    if (behind === undefined) ctx.warn(`Helm may fail. Git cannot tell whether ${plugin.folder} has an update.`)
    return { ...notRun(helm.commandLine(command)), ...resultOf(behind ?? true) }
  }
  const before = await digestOf(plugin, ctx)
  const output = await helm.run(command)
  return { ...output, ...resultOf(before !== (await digestOf(plugin, ctx))) }
}

async function uninstall(plugin: Plugin, helm: Helm, ctx: ModuleContext): Promise<ModuleResult> {
  const command = ['plugin', 'uninstall', operand(plugin.name)]
  const output = ctx.checkMode ? notRun(helm.commandLine(command)) : await helm.run(command)
  return { ...output, changed: true, msg: 'Plugin uninstalled successfully' }
}
