import fs from 'node:fs'
import path from 'node:path'
import { learnCredentials, learnText } from '../../module/secrets/learn-values.js'
import { Secrets } from '../../module/secrets/secrets.js'
import { isFile, isFolder, statOf } from '../../playbook/paths.js'
import type { Run } from '../../playbook/run/state.js'
import type { Json } from '../../values/json.js'
import { toText } from '../../values/text.js'
import { Computed, Encrypted, Template, isDict, type Value } from '../../values/value.js'
import type { Digests } from './digests.js'
import type { InputDigests, Plan } from './format.js'

/** Outside the project, only these are the playbook's: a token or a key in the home folder may differ between jobs. */
const OF_A_ROLE = /\/(tasks|handlers|defaults|vars|meta|templates|files|(group|host)_vars)\/|\.(ya?ml|j2)$/
const KUBECONFIG = /^\W*current-context\W|^kind: Config\s*$/m

/** A run's playbook files and variables, in a form that does not depend on where the checkout is. */
export class Inputs {
  readonly folder: string
  readonly playbooks: string[]
  private readonly settings: Record<string, Json>
  private readonly files = new Map<string, Buffer>()
  private readonly began = Date.now()

  /** `flags` are others that must be the same, by name. */
  constructor(
    private readonly run: Run,
    flags: Record<string, Json>,
  ) {
    const { options, inventory, extraVars, sources } = run
    this.folder = path.dirname(path.resolve(options.playbooks[0] ?? '.'))
    this.playbooks = options.playbooks.map(file => this.relative(file))
    const members = [...inventory.hosts.values(), ...inventory.groups.values()]
    this.settings = {
      ...flags,
      'the list of playbooks': this.playbooks,
      'the extra variables': this.plain(extraVars),
      'the inventory': members.map(each => [
        each.name,
        this.plain(new Map([...each.vars].filter(([name]) => name !== 'inventory_file' && name !== 'inventory_dir'))),
        'hosts' in each ? [...each.hosts, ...each.children].map(({ name }) => name) : [],
      ]),
      'the list of files in group_vars and host_vars': [...new Set([this.folder, ...inventory.folders])].flatMap(
        varsFilesIn,
      ),
      '--tags': options.tags.toSorted(),
      '--skip-tags': options.skipTags.toSorted(),
      '--limit': options.limit ?? null,
      '--shard': options.shard ?? null,
      '--start-at-task': options.startAtTask ?? null,
    }
    sources.onRead = (file, content) => void this.files.set(path.resolve(file), content)
  }

  relative(file: string): string {
    return path.relative(this.folder, path.resolve(file))
  }

  /** Whether no task writes the file, so that the real run starts with it as it is. */
  isGiven(file: string): boolean {
    const { fileForecast } = this.run.modules
    const isWritten = (statOf(file)?.ctimeMs ?? Infinity) > this.began + 1
    return !isWritten && (fileForecast.isEmpty || !fileForecast.find(file, true).isForecast)
  }

  /** With no key, what may hold a secret is left out. `hasNoLog` says that any variable may. */
  digests(digests: Digests, hasNoLog: boolean): InputDigests {
    const { secrets } = this.run.modules
    const isSafe = (text: string, isPlaybook = false): boolean =>
      Boolean(digests.key) || ((isPlaybook || !hasNoLog) && secrets.find(text).length === 0)
    const files = [...this.files].flatMap(([file, content]): [string, string][] => {
      const [name, text] = [this.relative(file), textOf(content, digests)]
      const isOurs = !name.startsWith('..') || file.startsWith(`${process.cwd()}/`) || OF_A_ROLE.test(file)
      const counts = isOurs && this.isGiven(file) && !KUBECONFIG.test(text) && secrets.find(name).length === 0
      return counts && isSafe(text, this.playbooks.includes(name)) ? [[name, digests.of(text)]] : []
    })
    const settings = Object.entries(this.settings).filter(([, value]) => isSafe(JSON.stringify(value)))
    return {
      files: Object.fromEntries(files),
      settings: Object.fromEntries(settings.map(([name, value]) => [name, digests.of(value)])),
    }
  }

  /** What is not as it was when the plan was made. */
  changesSince(plan: Plan, { files, settings }: InputDigests, digests: Digests): string[] {
    const changed = Object.entries(files).flatMap(([name, digest]) => {
      // A file outside the checkout, such as an installed role's, has not moved with it.
      const folders = name.startsWith('..') ? [this.folder, plan.folder] : [this.folder]
      const file = folders.map(folder => path.resolve(folder, name)).find(isFile)
      if (!file) return `${name} is missing`
      return digests.of(textOf(fs.readFileSync(file), digests)) === digest ? [] : `${name} has changed`
    })
    const others = Object.keys(settings).filter(name => digests.of(this.settings[name]) !== settings[name])
    return [...changed, ...others.map(name => `there is a change in ${name}`)]
  }

  /** Credentials are left out: each job may well be given its own. */
  private plain(variables: Value): Json {
    const secrets = new Secrets(this.run.modules.secrets)
    learnCredentials(secrets, variables)
    const convert = (value: Value): Json => {
      if (value instanceof Encrypted || value instanceof Computed) return null
      if (Array.isArray(value)) return value.map(convert)
      if (isDict(value)) return Object.fromEntries(Array.from(value, ([key, item]) => [String(key), convert(item)]))
      const text = secrets.mask(value instanceof Template ? value.text : toText(value))
      const folder = [this.folder, process.cwd()].find(each => `${text}/`.startsWith(`${each}/`))
      return folder ? ['path', this.relative(text)] : text
    }
    return convert(variables)
  }
}

function textOf(content: Buffer, { key }: Digests): string {
  const text = content
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '')
    .replaceAll('\r\n', '\n')
  if (key) return text
  const credentials = new Secrets()
  for (const line of text.split('\n'))
    if (/pass|pw|secret|token|key|credential|auth/i.test(line)) learnText(credentials, line)
  return credentials.mask(text)
}

const varsFilesIn = (folder: string): string[] =>
  ['group_vars', 'host_vars']
    .filter(name => isFolder(path.join(folder, name)))
    .flatMap(name =>
      fs.readdirSync(path.join(folder, name), { recursive: true }).map(file => `${name}/${String(file)}`),
    )
    .filter(file => !/\/\.|~$/.test(file))
    .sort()
