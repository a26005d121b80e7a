import mapValues from 'lodash/mapValues.js'
import { OWN_ACTION_GROUPS } from '../module/action-groups.js'
import type { Registry, RegistryEntry } from '../module/registry.js'
import { fromJson, type JsonObject } from '../values/json.js'
import { writeYaml } from '../yaml/writer.js'
import { docPage } from './doc-page.js'
import { shim } from './shim.js'

export const COLLECTION = 'trueup.modules'

const README = `# ${COLLECTION}

Each module here runs the module of that name in trueup. \`ansible-doc -l ${COLLECTION}\` lists them.
\`trueup collection\` wrote this folder, and overwrites any edit to its files.
`

/** The collection's files, by their paths inside it. */
export async function collectionFiles(
  registry: Registry,
  installed: { node: string; script: string; version: string },
): Promise<Map<string, string>> {
  const members = registry.entries.flatMap(entry => {
    const [name, ...others] = namesOf(entry)
    return name ? [{ entry, name, others }] : []
  })
  const redirects = members.flatMap(({ name, others }) =>
    others.map(other => [other, { redirect: `${COLLECTION}.${name}` }] as const),
  )
  const runtime = {
    requires_ansible: '>=2.15.0',
    action_groups: mapValues(OWN_ACTION_GROUPS, pattern =>
      members.filter(({ entry }) => pattern.test(entry.name)).map(({ name }) => name),
    ),
    plugin_routing: { modules: Object.fromEntries(redirects) },
  }
  const galaxy = {
    namespace: 'trueup',
    name: 'modules',
    version: installed.version,
    readme: 'README.md',
    authors: ['trueup'],
    description: "trueup's cluster and cloud modules",
  }

  const files = new Map([
    ['README.md', README],
    ['galaxy.yml', asYaml(galaxy)],
    ['meta/runtime.yml', asYaml(runtime)],
  ])
  for (const { entry, name } of members) {
    files.set(`plugins/modules/${name}.sh`, shim(entry.name, installed))
    files.set(`plugins/modules/${name}.yml`, asYaml(docPage(await entry.load(), COLLECTION, name)))
  }
  return files
}

/** What a module is called inside the collection; its own name goes first. */
const namesOf = ({ name, aliases }: RegistryEntry): string[] =>
  aliases
    .filter(alias => alias.startsWith(`${COLLECTION}.`))
    .map(alias => alias.slice(COLLECTION.length + 1))
    .sort((a, b) => Number(b === name) - Number(a === name))

const asYaml = (content: JsonObject): string => writeYaml(fromJson(content))
