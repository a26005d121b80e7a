import { isDeepStrictEqual } from 'node:util'
import { Helm, flagsIf, operand } from '../../src/families/chart/helm-cli.js'
import { addressOf } from '../../src/families/chart/logins.js'
import { BINARY_ARGUMENT, flag } from '../../src/families/helm/arguments.js'
import { OUTPUT_RETURNS, notRun, outcomeOf } from '../../src/families/helm/outcome.js'
import { RegistryLogin, loggedIn, registryOf } from '../../src/families/helm/registry-logins.js'
import { inTurn } from '../../src/machine/files/locks.js'
import { withScratchFolder } from '../../src/machine/files/scratch.js'
import { defineModule } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'

export default defineModule({
  name: 'helm_registry_auth',
  summary: 'Log helm in to an OCI registry, or out of it',
  notes: ['It reports a change only when the stored login changes. The registry is asked to accept it either way.'],
  arguments: {
    host: {
      type: 'str',
      required: true,
      aliases: ['registry_url'],
      description: "The registry's host, with any port.",
    },
    state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'absent logs out.' },
    username: { type: 'str', aliases: ['repo_username'], description: 'Needed to log in.' },
    password: { type: 'str', secret: true, aliases: ['repo_password'], description: 'Goes with username.' },
    insecure: flag("Do not check the registry's certificate."),
    plain_http: flag('Reach the registry without TLS.'),
    ca_file: { type: 'path', description: "The authorities to check the registry's certificate against." },
    cert_file: { type: 'path', description: 'A client certificate.' },
    key_file: { type: 'path', description: "The client certificate's key." },
    ...BINARY_ARGUMENT,
  },
  supportsCheckMode: true,
  returns: OUTPUT_RETURNS,
  examples: `
- helm_registry_auth: {host: registry.example, username: deployer, password: "{{ registry_password }}"}
- helm_registry_auth: {host: registry.example, state: absent}`,

  async run(args, ctx) {
    const { username, password } = args
    if ((username === undefined) !== (password === undefined))
      throw new InputError('parameters are required together: username, password')
    const registry = operand(registryOf(addressOf(args.host, ctx).url))
    if (registry.includes('@')) throw new InputError('host holds a login. Give that as username and password.')
    const helm = new Helm(ctx, { binary: args.binary_path })
    const stored = new RegistryLogin(registry, await helm.pathOf('HELM_REGISTRY_CONFIG'), ctx)

    if (args.state === 'absent') {
      const logout = ['registry', 'logout', registry]
      return inTurn('registry logins', ctx, async () => {
        const changed = (await stored.read()) !== undefined
        if (changed && !ctx.checkMode) return { ...(await helm.run(logout)), changed }
        if (changed) stored.forecast(undefined)
        return { ...notRun(helm.commandLine(logout)), changed }
      })
    }

    if (username === undefined || !password) throw new InputError('To log in, give username and password.')
    // Helm drops the line's end from what it reads.
    const login = { username, password: password.replace(/\r?\n?$/, '') }
    const command = [
      'registry',
      'login',
      registry,
      `--username=${username}`,
      '--password-stdin',
      ...flagsIf(args.insecure, '--insecure'),
      // Older versions have no such flag: with --insecure they fall back on HTTP.
      ...flagsIf(args.plain_http && (await helm.isAtLeast('3.18.0')), '--plain-http'),
      ...flagsIf(args.ca_file, `--ca-file=${args.ca_file}`),
      ...flagsIf(args.cert_file, `--cert-file=${args.cert_file}`),
      ...flagsIf(args.key_file, `--key-file=${args.key_file}`),
    ]
    return inTurn('registry logins', ctx, async () => {
      const changed = !isDeepStrictEqual(await stored.read(), login)
      if (changed && !ctx.checkMode) return { ...(await helm.run(command, { input: password })), changed }
      const validated = await withScratchFolder(folder =>
        loggedIn(helm, registry, login, folder).attempt(command, { input: password, readOnly: true }),
      )
      if (changed) stored.forecast(login)
      return { ...outcomeOf(helm, validated, ctx), changed }
    })
  },
})
