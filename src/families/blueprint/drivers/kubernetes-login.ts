import path from 'node:path'
import isEmpty from 'lodash/isEmpty.js'
import { InputError } from '../../../values/input-error.js'
import { isObject, objectAt, textAt, type Json, type JsonObject } from '../../../values/json.js'
import { suggest } from '../../../values/suggest.js'
import { readManifests } from '../../../yaml/manifest.js'
import type { DriverContext } from './driver.js'
import { tokenFor } from './gcp-login.js'

const VARIANTS = ['blueprint_file_name', 'manager_file_path', 'file_content', 'api_options']
const CERTIFICATES = ['ssl_ca_cert', 'cert_file', 'key_file']
const API_OPTIONS = ['host', 'api_key', 'verify_ssl', 'debug', ...CERTIFICATES]

/** A Master's or `client_config`'s properties as arguments of `k8s`. With none, it gets the cluster that kubectl would. */
export async function connectionOf(login: JsonObject, context: DriverContext): Promise<JsonObject> {
  const configuration = mappingOf(login.configuration, 'configuration', VARIANTS)
  const authentication = mappingOf(login.authentication, 'authentication', ['gcp_service_account'])
  const token = authentication.gcp_service_account
    ? await tokenFor(authentication.gcp_service_account, context)
    : undefined
  const [variant] = VARIANTS.filter(name => !isEmpty(configuration[name]))
  // An empty secret must not send the objects to whichever cluster is current.
  if (!variant && !isEmpty(configuration))
    throw new InputError(`Its ${Object.keys(configuration).join(' and ')} is empty.`)
  const given = variant && configuration[variant]
  const connection =
    variant === 'api_options'
      ? directly(mappingOf(given, variant, API_OPTIONS), context)
      : { kubeconfig: kubeconfigOf(given, variant === 'file_content', context) }
  return token ? { ...connection, api_key: token } : connection
}

function mappingOf(value: Json | undefined, label: string, known: string[]): JsonObject {
  if (!isObject(value ?? {})) throw new InputError(`Its ${label} must be a mapping.`)
  const other = Object.keys(value ?? {}).find(key => !known.includes(key))
  if (other)
    throw new InputError(`Its ${label} cannot have '${other}'.${suggest(other, known) || ` Use ${known.join(', ')}.`}`)
  return objectAt(value)
}

function kubeconfigOf(given: Json | undefined, isContent: boolean, { folder }: DriverContext): Json | undefined {
  if (typeof given !== 'string') return given
  if (!isContent) return given.startsWith('~') ? given : path.resolve(folder, given)
  const [content] = readManifests(given, 'file_content')
  if (!isObject(content) || isEmpty(content)) throw new InputError('Its file_content is not a kubeconfig.')
  return content
}

/** Each certificate is the name of a file, or the content of one. So that both work, they go into a kubeconfig. */
function directly(options: JsonObject, { folder }: DriverContext): JsonObject {
  const { host, api_key: token, verify_ssl } = options
  if (!host) throw new InputError('Its api_options have no host.')
  const field = (name: string, option: string): JsonObject => {
    const text = textAt(options, option)
    if (!text) return {}
    return text.includes('-----BEGIN')
      ? { [`${name}-data`]: Buffer.from(text).toString('base64') }
      : { [name]: path.resolve(folder, text) }
  }
  const user = { ...field('client-certificate', 'cert_file'), ...field('client-key', 'key_file') }
  const kubeconfig = {
    'current-context': 'blueprint',
    contexts: [{ name: 'blueprint', context: { cluster: 'blueprint', user: 'blueprint' } }],
    clusters: [{ name: 'blueprint', cluster: { server: host, ...field('certificate-authority', 'ssl_ca_cert') } }],
    users: [{ name: 'blueprint', user: { ...user, token } }],
  }
  return { kubeconfig, context: 'blueprint', host, verify_ssl }
}
