// `npm run docs`: writes docs/modules/ and docs/settings.md from the definitions. With --check, it only names the stale pages.
import fs from 'node:fs'
import path from 'node:path'
import { registry } from '../modules/index.js'
import { ACTIONS } from '../src/playbook/actions/index.js'
import { argumentLines, modulePage } from '../src/report/module-page.js'
import { settingsSections } from './settings-page.js'

const root = path.join(import.meta.dirname, '..')
const folder = path.join(root, 'docs/modules')
const NOTICE = '<!-- Written by `npm run docs` from the definitions: edit those. -->'

/** By folder of modules/. */
const TITLES = {
  kubernetes: 'Kubernetes modules',
  openshift: 'OpenShift modules',
  operator: 'Modules for operators',
  apps: 'Application modules',
  helm: 'Helm modules',
  gcp: 'Compute Engine modules',
  builtin: 'Modules for files, commands and this machine',
  actions: 'Actions: variables, includes and templates',
}

const GROUPS = await Promise.all(
  [
    ['Connection', 'families/kubernetes/arguments/connection', 'CONNECTION_ARGUMENTS'],
    ['Object', 'families/kubernetes/arguments/object', 'OBJECT_ARGUMENTS'],
    ['Write', 'families/kubernetes/arguments/write', 'WRITE_ARGUMENTS'],
    ['Wait', 'families/kubernetes/arguments/object', 'WAIT_ARGUMENTS'],
    ['oc', 'families/openshift/oc/arguments', 'OC_ARGUMENTS'],
    ['Helm login', 'families/helm/arguments', 'LOGIN_ARGUMENTS'],
    ['Chart', 'families/helm/arguments', 'CHART_ARGUMENTS'],
    ['Google login', 'families/gcp/login', 'LOGIN_ARGUMENTS'],
    ['File attributes', 'module/file-arguments', 'FILE_ATTRIBUTE_ARGUMENTS'],
    ['HTTP', 'families/builtin/http/arguments', 'HTTP_ARGUMENTS'],
  ].map(async ([title, file, name]) => ({ title, schema: (await import(`../src/${file}.js`))[name] })),
)

/** A module takes a group if it has most of its very arguments; one that it has altered is listed as its own. */
function section(module, aliases) {
  const own = { ...module.arguments }
  const links = GROUPS.flatMap(({ title, schema }) => {
    const names = Object.keys(schema)
    const same = names.filter(name => own[name] === schema[name])
    if (same.length <= names.length / 2) return []
    for (const name of same) delete own[name]
    const lacked = names.filter(name => !module.arguments[name]).map(name => `\`${name}\``)
    const link = `[${title}](shared.md#${title.toLowerCase().replaceAll(' ', '-')})`
    return [lacked.length ? `${link} (without ${lacked.join(', ')})` : link]
  })
  const shared = links.length ? `Shared arguments: ${links.join(', ')}.` : undefined
  return modulePage({ ...module, arguments: own }, aliases, shared)
}

const sources = fs.readdirSync(`${root}/modules`, { recursive: true })
const familyOf = name => sources.find(file => file.endsWith(`/${name}.ts`))?.split('/')[0]
const modules = [
  ...(await Promise.all(
    registry.entries.map(async entry => ({
      family: familyOf(entry.name),
      module: await entry.load(),
      aliases: entry.aliases,
    })),
  )),
  ...ACTIONS.map(module => ({ family: 'actions', module, aliases: [] })),
].sort((a, b) => (a.module.name < b.module.name ? -1 : 1))
const stray = modules.find(({ family }) => !TITLES[family])
if (stray) throw new Error(`No modules/FOLDER/${stray.module.name}.ts was found. Is its folder in TITLES?`)

const page = (title, parts) => `${[NOTICE, `# ${title}`, ...parts].map(part => part.trimEnd()).join('\n\n')}\n`
const pages = new Map()
const index = ['`trueup doc NAME` prints the same for one module, with its [shared arguments](shared.md) written out.']
for (const [family, title] of Object.entries(TITLES)) {
  const members = modules.filter(each => each.family === family)
  const sections = members.map(({ module, aliases }) => section(module, aliases))
  pages.set(`${family}.md`, page(title, sections))
  const rows = members.map(({ module: { name, summary } }) => `| [\`${name}\`](${family}.md#${name}) | ${summary} |`)
  index.push(`## ${title}`, ['| Name | What it does |', '|---|---|', ...rows].join('\n'))
}
pages.set('README.md', page('Module reference', index))
const groupSections = GROUPS.map(({ title, schema }) => `## ${title}\n\n${argumentLines(schema).join('\n')}`)
pages.set('shared.md', page('Shared arguments', groupSections))
pages.set('../settings.md', page('Settings', settingsSections()))

fs.mkdirSync(folder, { recursive: true })
const written = name => fs.existsSync(`${folder}/${name}`) && fs.readFileSync(`${folder}/${name}`, 'utf8')
const stale = [...pages].filter(([name, text]) => written(name) !== text)
if (!process.argv.includes('--check')) for (const [name, text] of stale) fs.writeFileSync(`${folder}/${name}`, text)
else if (stale.length) {
  console.error(`Stale in docs/modules: ${stale.map(([name]) => name).join(', ')}. Run 'npm run docs'.`)
  process.exitCode = 1
}
