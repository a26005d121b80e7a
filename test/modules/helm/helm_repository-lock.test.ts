import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import which from 'which'
import { readManifests } from '../../../src/yaml/manifest.js'
import { matches } from '../../support/assertions.js'
import { eventually, folderWith, play } from '../../support/command.js'
import { contentsOf, helm, newHelmHome } from '../../support/helm.js'
import { callModule } from '../../support/modules.js'
import { serve } from '../../support/servers/web.js'

const INDEX = 'apiVersion: v1\nentries: {}\n'
const held = []
const { url } = await serve({
  '/index.yaml': [200, {}, INDEX],
  '/slow/index.yaml': (_, response) => void held.push(() => response.end(INDEX)),
})
const LOGIN = { username: 'ali', password: 'open sesame' }
const fileOf = env => `${env.HELM_CONFIG_HOME}/repositories.yaml`
const namesIn = text => readManifests(text, '')[0].repositories.map(({ name }) => name)
const listed = env => namesIn(fs.readFileSync(fileOf(env), 'utf8')).sort()

t.test('hosts and plain helm, adding at the same time, lose nothing', async t => {
  const env = newHelmHome()
  const playbook = `
- hosts: all
  gather_facts: false
  tasks:
    - helm_repository:
        name: "{{ inventory_hostname }}"
        url: ${url}
        username: "{{ 'ali' if inventory_hostname < 'c' else omit }}"
        password: "{{ 'sesame' if inventory_hostname < 'c' else omit }}"
    - helm_repository: {name: shared, url: "${url}"}`
  const [{ recap }] = await Promise.all([
    play(playbook, { args: ['-c', 'local', '-i', 'a,b,c,d'], env }),
    ...['x', 'y'].map(name => helm(['repo', 'add', name, url], { env })),
  ])
  t.strictSame(listed(env), ['a', 'b', 'c', 'd', 'shared', 'x', 'y'])
  t.strictSame(
    Object.values(recap)
      .map(({ changed }) => changed)
      .sort((a, b) => a - b),
    [1, 1, 1, 2],
  )
  t.equal(fs.statSync(fileOf(env)).mode & 0o777, 0o600)
})

for (const { title, args, expected } of [
  { title: 'adding', args: { name: 'new', url, ...LOGIN }, expected: ['new', 'old', 'slow'] },
  { title: 'removing', args: { name: 'old', state: 'absent' }, expected: ['slow'] },
]) {
  t.test(
    `${title} waits for helm's lock`,
    { skip: !which.sync('flock', { nothrow: true }) && 'needs flock' },
    async t => {
      const watcher = folderWith({ flock: `#!/bin/sh\ntouch "$0.asked"\nexec '${which.sync('flock')}' "$@"\n` })
      const env = { ...newHelmHome(), PATH: `${watcher}:${process.env.PATH}` }
      await helm(['repo', 'add', 'old', url], { env })
      // Helm holds the lock until it has the index, and then writes the list as it first read it.
      const holder = helm(['repo', 'add', 'slow', `${url}/slow`], { env })
      await eventually(() => held.length)
      const task = callModule('helm_repository', args, { env })
      await eventually(() => fs.existsSync(`${watcher}/flock.asked`))
      t.strictSame(listed(env), ['old'])
      held.pop()()
      await holder
      matches(t, await task, { changed: true })
      t.strictSame(listed(env), expected)
    },
  )
}

t.test('the list is replaced whole, through a link and with its mode', async t => {
  const [env, real] = [newHelmHome(), `${folderWith()}/list.yaml`]
  await helm(['repo', 'add', 'old', url], { env })
  fs.renameSync(fileOf(env), real)
  fs.symlinkSync(real, fileOf(env))
  fs.chmodSync(real, 0o640)
  for (const args of [
    { name: 'open', url },
    { name: 'private', url, ...LOGIN },
    { name: 'old', state: 'absent' },
  ]) {
    const [before, reader] = [fs.readFileSync(real, 'utf8'), fs.openSync(real, 'r')]
    matches(t, await callModule('helm_repository', args, { env }), { changed: true })
    t.equal(fs.readFileSync(reader, 'utf8'), before, 'who has it open reads the old one')
    fs.closeSync(reader)
  }
  t.strictSame(
    [listed(env), fs.readlinkSync(fileOf(env)), fs.statSync(real).mode & 0o777],
    [['open', 'private'], real, 0o640],
  )
  t.notOk(fs.existsSync(`${env.HELM_CACHE_HOME}/repository/old-index.yaml`))

  const before = contentsOf(path.dirname(env.HELM_CONFIG_HOME))
  matches(t, await callModule('helm_repository', { name: 'open', url }, { env }), { changed: false })
  t.strictSame(contentsOf(path.dirname(env.HELM_CONFIG_HOME)), before)
})
