import type { Login } from '../../machine/http/url-login.js'
import type { ModuleContext } from '../../module/define.js'
import { InputError } from '../../values/input-error.js'
import { objectAt, parseJson, stringifyJson, textAt, type JsonObject } from '../../values/json.js'
import type { Helm } from '../chart/helm-cli.js'

/** The host and port of a URL that has no login. Helm 3 takes a whole URL for a registry, and helm 4 does not. */
export const registryOf = (url: string): string => url.replace(/^\w+:\/\//, '').replace(/\/.*/s, '')

/** Docker Hub's logins are stored under its first address. */
const keyOf = (registry: string): string =>
  /^(registry-1\.)?docker\.io$/.test(registry) ? 'https://index.docker.io/v1/' : registry

/** Without a user name, the password is an identity token. */
const authOf = ({ username, password }: Login): string => Buffer.from(`${username}:${password}`).toString('base64')

/** A helm that has this one login, in a file in `folder`. It stores logins there too, and never in a keychain. */
export const loggedIn = (helm: Helm, registry: string, login: Login, folder: string): Helm =>
  helm.withRegistryConfig(stringifyJson({ auths: { [keyOf(registry)]: { auth: authOf(login) } } }), folder)

/** Helm's login to one registry. It is in a file like Docker's config.json, or with a helper that the file names. */
export class RegistryLogin {
  private readonly key: string

  constructor(
    registry: string,
    private readonly file: string,
    private readonly ctx: ModuleContext,
  ) {
    this.key = keyOf(registry)
  }

  async read(): Promise<Login | undefined> {
    const config = this.config()
    const helper = this.helperIn(config)
    if (helper) return this.ask(`docker-credential-${helper}`)
    const entry = objectAt(config, 'auths')[this.key]
    if (!entry) return undefined
    const [username = '', password = ''] = Buffer.from(textAt(entry, 'auth') ?? '', 'base64')
      .toString()
      .split(/:(.*)/s)
    return { username, password }
  }

  /** For the later tasks of a checked play. What a helper would hold cannot be forecast. */
  forecast(login: Login | undefined): void {
    const config = this.config()
    if (this.helperIn(config)) return
    const auths = { ...objectAt(config, 'auths'), [this.key]: login && { auth: authOf(login) } }
    this.ctx.files.addToForecast(this.file, Buffer.from(stringifyJson({ ...config, auths })))
  }

  private helperIn(config: JsonObject): string | undefined {
    return textAt(config, 'credHelpers', this.key) || textAt(config, 'credsStore')
  }

  private async ask(helper: string): Promise<Login | undefined> {
    const { rc, stdout } = await this.ctx.processes.run(helper, ['get'], { input: this.key, readOnly: true })
    const answer = rc === 0 ? parseSecret(stdout, `The answer of ${helper}`) : {}
    const password = textAt(answer, 'Secret')
    return password ? { username: textAt(answer, 'Username') ?? '', password } : undefined
  }

  private config(): JsonObject {
    const { files } = this.ctx
    const content = files.stat(this.file) && files.read(this.file)
    return parseSecret(content?.toString().trim() || '{}', this.file)
  }
}

/** The parser's own error would quote the text. */
function parseSecret(text: string, source: string): JsonObject {
  try {
    return objectAt(parseJson(text))
  } catch {
    throw new InputError(`${source} is not valid JSON, so helm's registry logins cannot be read. Fix or remove it.`)
  }
}
