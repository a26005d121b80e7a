import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { TABLE } from '../../../src/playbook/settings/table/index.js'
import { namesOf } from '../../../src/playbook/settings/table/row.js'
import { realAnsible, skipUnless } from '../../support/ansible.js'
import { folderWith, root } from '../../support/command.js'

t.test('each honoured setting is read, under its own name or that of a row with the same names', async t => {
  const code = fs
    .readdirSync(path.join(root, 'src'), { recursive: true })
    .filter(file => file.endsWith('.ts') && !file.includes('settings/table'))
    .map(file => fs.readFileSync(path.join(root, 'src', file), 'utf8'))
    .join('\n')
  const isRead = name =>
    [name, TABLE[name].names].some(each => code.includes(`'${each}'`)) ||
    (name.startsWith('become.') && code.includes(`}.${name.split('.')[2]}\``)) ||
    (name.includes('.') && code.includes(`\`${name.replace(/\w+$/, '')}\${`))
  const read = new Set(Object.keys(TABLE).flatMap(name => (isRead(name) ? TABLE[name].names : [])))
  const unread = Object.keys(TABLE).filter(name => TABLE[name].standing === 'honoured' && !read.has(TABLE[name].names))
  t.strictSame(unread, [])
})

const WITHOUT_BEARING = /^(connection\.(paramiko_ssh|psrp|winrm)|become\.runas|shell\.(cmd|powershell))\./
const TYPES = { bool: 'boolean', int: 'integer', str: 'string', tmppath: 'path' }

t.test('the table has what ansible-config lists', { skip: await skipUnless('2.20') }, async t => {
  const { stdout } = await realAnsible('ansible-config', ['list', '-t', 'all', '--format', 'json'], {
    cwd: folderWith(),
  })
  const { PLUGINS, GALAXY_SERVERS: _, ...base } = JSON.parse(stdout)
  const ofPlugins = Object.entries(PLUGINS).flatMap(([type, plugins]) =>
    Object.entries(plugins).flatMap(([plugin, rows]) =>
      Object.entries(rows).map(([option, row]) => [`${type.toLowerCase()}.${plugin}.${option}`, row]),
    ),
  )
  const listed = [...Object.entries(base), ...ofPlugins].filter(
    ([name, row]) => !name.startsWith('_') && !WITHOUT_BEARING.test(name) && (row.ini?.length || row.env?.length),
  )
  t.ok(listed.length > 250)

  const [ours, theirs] = [{}, {}]
  for (const [name, row] of listed) {
    const own = TABLE[name]
    const isComputed = String(row.default).startsWith('{{')
    theirs[name] = {
      ini: (row.ini ?? []).map(({ section, key }) => `${section}.${key}`),
      env: (row.env ?? []).map(each => each.name),
      vars: (row.vars ?? []).map(each => each.name),
      type: row.type && row.type !== 'raw' ? (TYPES[row.type] ?? row.type) : own?.type,
      default: isComputed ? undefined : String(row.default ?? null),
    }
    ours[name] = own && { ...namesOf(own), type: own.type, default: isComputed ? undefined : String(own.default) }
  }
  // The spelling of 2.17 is still read.
  for (const names of [ours.COLLECTIONS_PATHS.ini, ours.COLLECTIONS_PATHS.env]) names.shift()
  t.strictSame(ours, theirs)
})
