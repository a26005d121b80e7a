import { createHash } from 'node:crypto'
import fs from 'node:fs'
import os from 'node:os'
import { execa } from 'execa'
import fc from 'fast-check'
import t from 'tap'
import { SecretReferences } from '../../../src/families/blueprint/state/secret-references.js'
import { encryptVault } from '../../../src/playbook/vault.js'
import { contains, lacks, matches } from '../../support/assertions.js'
import { blueprintWith } from '../../support/blueprint.js'
import { bin, cleanEnv, eventually, onLocalhost, trueup } from '../../support/command.js'

const scripted = (inputs = '{}') => `
node_templates:
  a:
    type: cloudify.nodes.Root
    interfaces:
      cloudify.interfaces.lifecycle:
        create: {implementation: create.sh, inputs: ${inputs}}
        delete: {implementation: delete.sh, inputs: ${inputs}}
`
const files = { 'create.sh': 'echo create >>log', 'delete.sh': 'echo "delete $PASSWORD" >>log' }
const WITH_SECRET = scripted('{PASSWORD: {get_secret: password}}')

t.test('a secret that a script stores reaches the outputs, and not the state file or the screen', async t => {
  const password = 'correct "horse"'
  const create = 'ctx instance runtime-properties url "db://me:$PASSWORD@host/$(printf %s "$PASSWORD" | base64)"'
  const app = blueprintWith(`${WITH_SECRET}outputs: {url: {value: {get_attribute: [a, url]}}}`, {
    files: { ...files, 'create.sh': create },
    args: { secrets: { password } },
  })
  const encoded = Buffer.from(password).toString('base64')
  const outputs = { url: `db://me:${password}@host/${encoded}` }
  matches(t, await app.run(), { changed: true, outputs })
  matches(t, await app.run(), { changed: false, outputs })
  const hashes = ['md5', 'sha1', 'sha256'].flatMap(name =>
    ['hex', 'base64'].map(form => createHash(name).update(password).digest(form)),
  )
  t.strictSame(
    ['horse', encoded, ...hashes].filter(text => app.read(app.stateFile).includes(text)),
    [],
  )
  t.equal(fs.statSync(app.stateFile).mode & 0o777, 0o600)
  t.equal((await app.check({ secrets: { password: 'rotated' } })).changed, true)

  app.write('play.yml', onLocalhost(`- blueprint: ${JSON.stringify({ src: 'app.yaml', secrets: { password } })}`))
  const { all } = await trueup(['play', 'play.yml', '-vvv'], { cwd: app.cwd })
  contains(t, all, 'db://me:********@host/********')
  lacks(t, all, 'horse')

  matches(
    t,
    (await app.run({ state: 'absent', secrets: {} })).msg,
    /Missing secrets: password.*an uninstall needs them/,
  )
  app.rewrite('node_templates: {b: {type: cloudify.nodes.Root}}')
  matches(t, (await app.run({ secrets: {} })).msg, /Missing secrets: password.*give them once more/)
  await app.run()
  t.strictSame(app.logged(), [`delete ${password}`])
})

t.test("a failing script's output is masked", async t => {
  const app = blueprintWith(WITH_SECRET, { files: { ...files, 'create.sh': 'echo "bad $PASSWORD"; exit 1' } })
  matches(t, (await app.run({ secrets: { password: 'hunter2' } })).msg, /status 1: bad \*{8}$/)
})

t.test('sealing hides every secret and loses nothing', async t => {
  const body = 'AAAAB3NzaC1yc2EAAAADAQABAAAB'
  const sealer = new SecretReferences({
    pin: 4711,
    tiny: 'x1',
    key: `ssh-rsa ${body} me`,
    'a/b': { list: ['nested one'] },
  })
  const parts = ['4711', body, 'nested one', '«', '»', '«secret:pin»', '|number»', ' ', 'text']
  const text = fc.array(fc.constantFrom(...parts)).map(each => each.join(''))
  const value = fc.dictionary(text, fc.oneof(text, fc.constantFrom(4711, 'x1', 12, true, null), fc.array(text)), {
    noNullPrototype: true,
  })
  const holds = each => {
    const sealed = sealer.substitute(each)
    return (
      !/4711|AAAAB3|nested one|"x1"/.test(JSON.stringify(sealed)) &&
      JSON.stringify(sealer.restore(sealed)) === JSON.stringify(each)
    )
  }
  t.doesNotThrow(() => fc.assert(fc.property(value, holds), { seed: 7, numRuns: 300 }))
})

t.test('a state file that cannot be trusted is refused, and left as it is', async t => {
  const app = blueprintWith(scripted(), { files })
  await app.run()
  const good = app.read(app.stateFile)
  for (const [text, expected] of [
    [good.replace('"version": 1', '"version": 3'), /of version 3.*newer trueup/],
    [good.slice(0, 80), /app.json:\d+:\d+: .*damaged/],
    [good.replace('"teardown"', '"other"'), /damaged/],
    ['{"kind": "Config"}', /not a blueprint's state file/],
    [good.replace('"app"', '"other"'), /belongs to the deployment 'other'/],
  ]) {
    app.write(app.stateFile, text)
    matches(t, await app.run({ state: 'absent' }), { failed: true, msg: expected })
    t.equal(app.read(app.stateFile), text)
  }
  t.strictSame(app.logged(), ['create'])
})

t.test('two runs take turns, and the lock of one that was killed is broken', async t => {
  const create = 'echo create >>log; for i in $(seq 400); do test -e go && exit; sleep 0.05; done'
  const app = blueprintWith(scripted(), { files: { ...files, 'create.sh': create } })
  const first = app.run()
  await eventually(() => app.read('log'))
  const impatient = await trueup(['module', 'blueprint'], {
    cwd: app.cwd,
    input: '{"src": "app.yaml", "lock_timeout": 0}',
  })
  contains(t, impatient.stdout, `Another run (process ${process.pid} on `)
  const second = app.run()
  app.write('go', '')
  t.strictSame([(await first).changed, (await second).changed, app.logged()], [true, false, ['create']])

  const ended = execa('true')
  await ended
  fs.symlinkSync(`${ended.pid} ${os.hostname()} 0a1b2c3d`, `${app.stateFile}.lock`)
  t.strictSame((await app.run({ lock_timeout: 0 })).failed, undefined)
  t.strictSame(fs.readdirSync(`${app.cwd}/.trueup`), ['app.json'])
})

t.test('an interrupted run keeps what its script had stored, and frees the lock', async t => {
  const create = `test -n "$(ctx instance runtime-properties made)" && exit
ctx instance runtime-properties made yes; echo made >>log; sleep 30`
  const app = blueprintWith(scripted(), { files: { ...files, 'create.sh': create } })
  const options = { cwd: app.cwd, input: '{"src": "app.yaml"}', env: cleanEnv, extendEnv: false, reject: false }
  const command = execa(process.execPath, [bin, 'module', 'blueprint'], options)
  await eventually(() => app.read('log'))
  command.kill('SIGINT')
  await command
  t.strictSame(fs.readdirSync(`${app.cwd}/.trueup`), ['app.json'])
  t.strictSame([(await app.run()).changed, app.logged()], [true, ['made']])
})

/** A blueprint whose script gets, and stores, an input. `deploy` runs it with that input in a vault under `key`. */
function withVaultedInput() {
  const create = 'ctx instance runtime-properties copy "$(printf %s "$PASSWORD" | base64)"; echo create >>log'
  const app = blueprintWith(`inputs: {word: {}}${scripted('{PASSWORD: {get_input: word}}')}`, {
    files: { ...files, 'create.sh': create },
  })
  app.write('play.yml', onLocalhost('- blueprint: {src: app.yaml, inputs: "{{ inputs }}"}'))
  const deploy = (inputs, key) => {
    const text = JSON.stringify({ inputs })
    app.write('vars.yml', key ? encryptVault(Buffer.from(text), key) : text)
    app.write('key', key ?? '')
    return trueup(['play', 'play.yml', '-e', '@vars.yml', ...(key ? ['--vault-password-file', 'key'] : [])], {
      cwd: app.cwd,
    })
  }
  return { app, deploy }
}

t.test('an input from a vault is encrypted in the state file, and outlasts the input', async t => {
  const { app, deploy } = withVaultedInput()
  const word = 'canary-1-horse'
  await deploy({ word })
  contains(t, app.read(app.stateFile), word, 'without a vault it is no secret')
  app.logged()
  for (const key of ['one', 'two']) {
    contains(t, (await deploy({ word }, key)).all, 'changed=0', 'a new vault password changes nothing')
    lacks(t, app.read(app.stateFile), new RegExp(`horse|${Buffer.from(word).toString('base64').slice(0, 12)}`))
  }
  const stored = app.read(app.stateFile)
  await deploy({ word }, 'two')
  t.equal(app.read(app.stateFile), stored)

  app.rewrite('node_templates: {b: {type: cloudify.nodes.Root}}')
  contains(t, (await deploy({}, 'three')).all, 'also give the vault passwords that it was written with')
  t.equal(app.read(app.stateFile), stored)
  await deploy({}, 'two')
  t.strictSame(app.logged(), [`delete ${word}`])
  matches(t, JSON.parse(app.read(app.stateFile)), { version: 1, vault: undefined })
})
