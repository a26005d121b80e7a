import t from 'tap'
import { loginIn, withLogin, withoutLogin, withoutPassword, loginsIn } from '../../../src/machine/http/url-login.js'
import { matches } from '../../support/assertions.js'

for (const [url, bare, masked, secret] of [
  ['https://ali:word@host/a', 'https://host/a', 'https://ali:********@host/a', 'word'],
  ['https://ali:w@r d@host', 'https://host', 'https://ali:********@host', 'w@r d'],
  ['https://ali:wo#r?d@host', 'https://host', 'https://ali:********@host', 'wo#r?d'],
  ['oci://token@host', 'oci://host', 'oci://********@host', 'token'],
  ['https://token:@host', 'https://host', 'https://********@host', 'token'],
  ['https://token@host?to=a@b', 'https://host?to=a@b', 'https://********@host?to=a@b', 'token'],
  ['https://host:80?to=a@b'],
  ['https://[::1]?to=a@b'],
  ['oci://host/chart@sha256:0'],
])
  t.strictSame(
    [withoutLogin(url), withoutPassword(url), loginIn(url)?.secret],
    [bare ?? url, masked ?? url, secret],
    url,
  )

t.strictSame(loginsIn('at http://host a@b, "http://u:p%21@host"'), [{ username: 'u', password: 'p!', secret: 'p%21' }])
const login = { username: 'a@b', password: '$&:/ %' }
matches(t, loginIn(withLogin('https://host', login)), login)
