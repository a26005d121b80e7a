import { unescape } from 'node:querystring'

export interface Login {
  username: string
  password: string
}

type UrlLogin = Login & { secret: string }

/** What lies between `://` and `@`. A password may hold a bare `?` or `#`, unless it reads as a port and a query. */
const LOGIN = String.raw`([^/?#]*|[^/?#:[]*:(?!\d*[?#])[^/]*)@`
const IN_URL = new RegExp(String.raw`(?<=^[^/]*//)${LOGIN}`)
const IN_TEXT = new RegExp(String.raw`(?<=\w://)${LOGIN.replaceAll('[^', String.raw`[^\s`)}`, 'g')

export const withoutLogin = (url: string): string => url.replace(IN_URL, '')

export function withLogin(url: string, { username, password }: Login): string {
  const login = encodeURIComponent(username) + (password && `:${encodeURIComponent(password)}`)
  return url.replace('://', `://${login}@`)
}

/** `secret` is as the URL spells it: the password, or else the user name, which alone is a token. */
export function loginIn(url: string): UrlLogin | undefined {
  const login = IN_URL.exec(url)?.[1]
  return login ? readLogin(login) : undefined
}

/** The same, for each URL in a text. */
export const loginsIn = (text: string): UrlLogin[] =>
  text.includes('://') ? Array.from(text.matchAll(IN_TEXT), ([, login = '']) => readLogin(login)) : []

function readLogin(login: string): UrlLogin {
  const [user = '', password = ''] = login.split(/:(.*)/s)
  return { username: unescape(user), password: unescape(password), secret: password || user }
}

export const withoutPassword = (url: string): string => url.replace(IN_URL, masked)

const masked = (_: string, login: string): string => `${/^[^:]*:(?=.)/s.exec(login)?.[0] ?? ''}********@`
