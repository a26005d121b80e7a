import path from 'node:path'
import { expandHome } from '../../../machine/files/expand-path.js'
import type { Files } from '../../../machine/files/files.js'
import { loginIn, withoutLogin, type Login } from '../../../machine/http/url-login.js'
import type { ModuleContext } from '../../../module/define.js'
import { InputError } from '../../../values/input-error.js'

/** Where the commits come from. */
export interface Source {
  /** What the checkout keeps as its remote's URL. As in Ansible it has the login, on which a later `git push` relies. */
  stored: string
  /** For command lines and messages. */
  url: string
  login?: Login
}

/** A name with no password is taken for a token from this length on. */
const SHORTEST_TOKEN = 20

const isPath = (repo: string): boolean => !/^[^/]*:/.test(repo)

export function sourceOf(ctx: ModuleContext, repo: string, dest: string | undefined): Source {
  if (isPath(repo)) {
    const name = expandHome(repo)
    // Ansible clones from the folder above dest.
    const file = (dest && ctx.files.seekIn([path.dirname(dest)], name)) ?? ctx.files.resolve(name)
    // git ignores depth for a plain path, yet takes a bundle in no other way.
    const url = ctx.files.peek(file)?.isFile() ? file : `file://${file.replaceAll('%', '%25')}`
    return { stored: url, url }
  }
  const login = loginIn(repo)
  if (login && (login.password || login.secret.length >= SHORTEST_TOKEN)) ctx.markSecret(login.secret)
  if (!login || !/^(ht|f)tps?:/i.test(repo)) return { stored: repo, url: repo }
  if (/\p{Cc}/u.test(login.username + login.password))
    throw new InputError('The login in repo holds a control character. Check the variable that gives it.')
  return { stored: repo, url: withoutLogin(repo), login }
}

export function isSameUrl(files: Files, a: string, b: string): boolean {
  const plain = (url: string): string => {
    const name = url.startsWith('file://') ? url.slice('file://'.length).replaceAll('%25', '%') : url
    return name.startsWith('/') && files.peek(name) ? files.realPath(name) : name.replace(/\/+$/, '')
  }
  return plain(a) === plain(b)
}

const HELPER = `!f() { [ "$1" != get ] || printf 'username=%s\\npassword=%s\\n' "$TRUEUP_GIT_USERNAME" "$TRUEUP_GIT_PASSWORD"; }; f`

/** git hands a URL to its helpers as an argument, which anyone can read. So the login goes by way of the environment. */
export function loginEnvironment({ stored, url, login }: Source, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!login) return {}
  const origin = /^[^/]*\/\/[^/]*/.exec(url)?.[0] ?? url
  const helper = `credential.${origin}.helper`
  // The password of a bare name may come from the user's own helper, which is asked first, or their askpass program.
  const helpers = login.password ? ['', HELPER] : env.GIT_ASKPASS ? [] : [HELPER]
  return {
    ...withConfig(env, [
      [`url.${origin}.insteadOf`, stored.slice(0, stored.length - url.length + origin.length)],
      [`credential.${origin}.username`, login.username],
      ...helpers.map((each): Setting => [helper, each]),
    ]),
    TRUEUP_GIT_USERNAME: login.username,
    TRUEUP_GIT_PASSWORD: login.password,
  }
}

type Setting = [key: string, value: string]

/** What `git -c` sets. */
function withConfig(env: NodeJS.ProcessEnv, settings: Setting[]): NodeJS.ProcessEnv {
  const quoted = settings.map(([key, value]) => `'${`${key}=${value}`.replaceAll("'", "'\\''")}'`)
  return { GIT_CONFIG_PARAMETERS: [env.GIT_CONFIG_PARAMETERS, ...quoted].filter(Boolean).join(' ') }
}
