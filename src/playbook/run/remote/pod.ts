import path from 'node:path'
import which from 'which'
import { expandPath } from '../../../machine/files/expand-path.js'
import { splitWords } from '../../../machine/processes/command-line.js'
import { learnCredentials } from '../../../module/secrets/learn-values.js'
import type { Pod } from '../../../remote/target.js'
import { InputError } from '../../../values/input-error.js'
import { toJson, type JsonObject } from '../../../values/json.js'
import { parseBoolean, toText } from '../../../values/text.js'
import { OMIT, dictOf, isDict, type Value } from '../../../values/value.js'
import type { Run } from '../state.js'
import type { Outcome } from '../task/outcome.js'
import type { TaskCall } from '../task/task-call.js'
import type { HostOptions } from './host-options.js'

/** By kubectl's flag: the endings of the variables, then of those in the environment. The first that is set wins. */
const OPTIONS = {
  pod: ['pod', 'POD'],
  container: ['container', 'CONTAINER'],
  namespace: ['namespace', 'NAMESPACE'],
  kubeconfig: ['config kubeconfig', 'KUBECONFIG'],
  context: ['context', 'CONTEXT'],
  server: ['server host', 'SERVER HOST'],
  username: ['user username', 'USERNAME'],
  password: ['password', 'PASSWORD'],
  token: ['api_key token', 'API_KEY TOKEN'],
  'client-certificate': ['client_cert cert_file', 'CERT_FILE'],
  'client-key': ['client_key key_file', 'KEY_FILE'],
  'certificate-authority': ['ca_cert ssl_ca_cert', 'SSL_CA_CERT'],
  verify: ['validate_certs verify_ssl', 'VERIFY_SSL'],
  extra: ['extra_args', 'EXTRA_ARGS'],
} as const

type Name = keyof typeof OPTIONS

const FLAGS = ['namespace', 'context', 'server', 'client-certificate', 'client-key', 'certificate-authority'] as const
/** Among the extra arguments, these count as the options of their names. */
const OF_THE_LOGIN = /^--(kubeconfig|server|username|password|token)(?:=(.*))?$/s

/** The pod of a host whose connection is `kubectl` or `oc`. */
export async function podOf(program: string, host: string, options: HostOptions, run: Run): Promise<Pod> {
  const { modules } = run
  const given = await optionsOf(program, options, run.options.env)
  const text = (name: Name): string => toText(given.get(name) ?? '')
  const extra = withoutLogin(splitWords(text('extra')), given)
  const flags = FLAGS.flatMap(name => (text(name) ? `--${name}=${text(name)}` : []))
  if (text('verify')) flags.push(`--insecure-skip-tls-verify=${!verifies(text('verify'), program)}`)

  const local = await options.value(`ansible_${program}_local_env_vars`)
  const env = Object.fromEntries(Array.from(isDict(local) ? local : [], ([name, value]) => [name, toText(value)]))
  const config = given.get('kubeconfig') ?? null
  const kubeconfig = isDict(config) ? (toJson(config) as JsonObject) : expandPath(text('kubeconfig'), run.options.env)
  const [token, username, password] = [text('token'), text('username'), text('password')]
  for (const secret of [token, password]) if (secret) modules.secrets.add(secret)
  if (isDict(config)) learnCredentials(modules.secrets, kubeconfig)
  const folders = [run.options.env.PATH ?? '', ...modules.programFolders].join(path.delimiter)
  return {
    kind: 'kubectl',
    program: which.sync(program, { path: folders, nothrow: true }) ?? program,
    pod: text('pod') || ((await options.variable('ansible_host')) ?? host),
    container: text('container') || undefined,
    kubeconfig: kubeconfig || undefined,
    user: token ? { token } : username || password ? { username, password } : undefined,
    flags: [...flags, ...extra],
    env,
  }
}

async function optionsOf(program: string, options: HostOptions, env: NodeJS.ProcessEnv): Promise<Map<string, Value>> {
  const given = new Map<string, Value>()
  for (const [name, [variables, settings]] of Object.entries(OPTIONS)) {
    // oc logs in with a token only.
    if (program === 'oc' && (name === 'username' || name === 'password')) continue
    const values: Value[] = []
    for (const each of variables.split(' ')) values.push(await options.value(`ansible_${program}_${each}`))
    values.push(...settings.split(' ').map(each => env[`K8S_AUTH_${each}`] ?? null))
    given.set(name, values.find(value => value !== null && value !== OMIT) ?? null)
  }
  return given
}

function withoutLogin(words: string[], given: Map<string, Value>): string[] {
  const others: string[] = []
  for (let word; (word = words.shift()) !== undefined;) {
    const [, name, value] = OF_THE_LOGIN.exec(word === '-s' ? '--server' : word) ?? []
    if (name) given.set(name, value ?? words.shift() ?? '')
    else others.push(word)
  }
  return others
}

function verifies(text: string, program: string): boolean {
  const answer = parseBoolean(text)
  if (answer === undefined) throw new InputError(`ansible_${program}_validate_certs is '${text}'. Give true or false.`)
  return answer
}

/** How kubectl says that a pod, its namespace, its owner or its container is not there. */
const IS_ABSENT = /via kubectl: .*(not found|is not valid for pod|does not have a host assigned)/s

/** In a checked play, a pod that the real run would have made by now is unknown, and no fault. */
export async function excuseWouldBePod(
  { target, doubts, run, host, task }: TaskCall,
  outcome: Outcome,
): Promise<Outcome> {
  const msg = toText(outcome.result.get('msg') ?? '')
  if (!doubts || target?.connection.kind !== 'kubectl' || !IS_ABSENT.test(msg)) return outcome
  const { modules } = run
  const isInDoubt = doubts.hasUnknownInput || modules.fileForecast.isClusterInDoubt
  if (!isInDoubt && !(await modules.wouldMakePod(target.connection.pod))) return outcome
  doubts.noteUnknowable()
  host.lacksFacts ||= /facts$|setup$/.test(task.action)
  return { result: dictOf({ changed: false, failed: true, msg }) }
}
