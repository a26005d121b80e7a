import { isDeepStrictEqual } from 'node:util'
import { Helm } from '../../src/families/chart/helm-cli.js'
import { addressOf, type Address } from '../../src/families/chart/logins.js'
import { LOGIN_ARGUMENTS, flag } from '../../src/families/helm/arguments.js'
import { Repositories } from '../../src/families/helm/repositories.js'
import { inTurn } from '../../src/machine/files/locks.js'
import { defineModule, type ModuleResult } from '../../src/module/define.js'
import { InputError } from '../../src/values/input-error.js'
import { textAt, type JsonObject } from '../../src/values/json.js'

export default defineModule({
  name: 'helm_repository',
  summary: 'Add or remove a Helm chart repository',
  notes: ['It needs no cluster. The arguments that name one are accepted, so that module_defaults can give them.'],
  arguments: {
    repo_name: { type: 'str', required: true, aliases: ['name'], description: "The repository's name." },
    repo_url: { type: 'str', aliases: ['url'], description: 'Its URL. Needed to add it.' },
    repo_username: { type: 'str', aliases: ['username'], description: 'For HTTP basic authentication.' },
    repo_password: { type: 'str', secret: true, aliases: ['password'], description: 'Goes with repo_username.' },
    repo_state: {
      type: 'str',
      default: 'present',
      choices: ['present', 'absent'],
      aliases: ['state'],
      description: 'Whether helm should know it.',
    },
    pass_credentials: flag('Send the login to other hosts that the index names.'),
    force_update: { ...flag('Add it afresh, even if its name is taken.'), aliases: ['force'] },
    insecure_skip_tls_verify: { ...flag('Do not check its certificate.'), aliases: ['skip_tls_certs_check'] },
    ...LOGIN_ARGUMENTS,
  },
  supportsCheckMode: true,
  returns: { command: 'The helm command, after a change.', stdout: 'Its output.', stderr: 'Its warnings.' },
  examples: `
- helm_repository: {name: shop, url: https://charts.example}`,

  run(args, ctx) {
    const { repo_name: name, repo_url: url = '', repo_username: username, repo_password: password } = args
    if ((username === undefined) !== (password === undefined))
      throw new InputError('parameters are required together: repo_username, repo_password')
    if (args.repo_state === 'present' && !url)
      throw new InputError('repo_state is present but all of the following are missing: repo_url')
    const address = { ...addressOf(url, ctx), ...(username ? { login: { username, password: password ?? '' } } : {}) }
    const named = { repo_name: name, repo_url: address.url || null }

    const lookUp = (repositories: Repositories): { known?: JsonObject; knownAt: Address } => {
      const known = repositories.list().find(entry => entry.name === name)
      return { known, knownAt: addressOf(textAt(known, 'url') ?? '', ctx) }
    }
    const isConverged = (repositories: Repositories): boolean => {
      const { known, knownAt } = lookUp(repositories)
      if (args.repo_state === 'absent') return !known
      if (!known || args.force_update) return false
      if (knownAt.url.replace(/\/+$/, '') !== address.url.replace(/\/+$/, ''))
        throw new InputError(
          `Repository already have a repository named ${name}, at ${knownAt.url}. Set force_update to replace it.`,
        )
      const login = known.username ? { username: known.username, password: known.password } : knownAt.login
      return !address.login || isDeepStrictEqual(login, address.login)
    }
    const change = async (repositories: Repositories): Promise<ModuleResult> => {
      // Another process may have done it while this one waited for the lock.
      if (isConverged(repositories)) return named
      const { known, knownAt } = lookUp(repositories)
      const { pass_credentials: passCredentials, force_update: force, insecure_skip_tls_verify: insecure } = args
      const isAdding = args.repo_state === 'present'
      const finished = await (isAdding
        ? repositories.add(name, address, { passCredentials, force, insecure }, force ? undefined : known)
        : repositories.remove(name))
      const { rc, ...output } = finished
      const words = `${output.stdout}${output.stderr}`.trim()
      // An earlier task may be the one that starts the server, and check mode has skipped it.
      if (rc !== 0 && ctx.checkMode && /dial tcp/.test(words)) ctx.warn(`Helm may fail. ${words}`)
      else if (rc !== 0) throw repositories.helm.failure(finished)
      const diff = {
        before: known ? { name, url: knownAt.url } : {},
        after: isAdding ? { name, url: address.url } : {},
      }
      return { ...named, ...output, changed: true, diff }
    }

    const helm = new Helm(ctx, { binary: args.binary_path })
    return inTurn('repositories', ctx, () =>
      Repositories.open(helm, ctx, async repositories =>
        isConverged(repositories) ? named : repositories.edit(change),
      ),
    )
  },
})
