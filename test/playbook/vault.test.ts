import fs from 'node:fs'
import path from 'node:path'
import t from 'tap'
import { decryptVault, encryptVault } from '../../src/playbook/vault.js'
import { lacks, matches } from '../support/assertions.js'
import { folderWith, onLocalhost, play, trueup } from '../support/command.js'

const seal = (text, password = 'one', label?) => encryptVault(Buffer.from(text), password, label)
const inline = (...args) => `!vault |\n${seal(...args).replace(/^(?=.)/gm, '  ')}`

t.test('a vault that ansible-vault wrote opens, however it was saved', async t => {
  const written = `$ANSIBLE_VAULT;1.1;AES256
36653833656632393763663463326434323739373966356532616266373431346362666661666461
3361663366616137323862613537376639663164353533330a646133316234663539343236326463
63653963346130353465653830323038396564373964643563306263613936316261386562333631
3131366262623235360a626565613465626435386263313830383133393766346237306539313962
3738`
  for (const text of [written, written.replaceAll('\n', '\r\n')])
    t.equal(decryptVault(text, ['wrong', 'one']).toString(), 'héllo')
  t.throws(() => decryptVault(written, ['wrong']), /Decryption failed/)
  t.throws(() => decryptVault(written.slice(0, 100), ['one']), /damaged/)
})

t.test('files and inline values open with any of the ids, and are printed only on purpose', async t => {
  const run = await play(
    onLocalhost(
      `
- {name: "Use {{ whole }}", command: "echo {{ item }}", loop: ["{{ whole }}", "{{ single }}"]}
- copy: {content: "{{ whole }}\\n", dest: made}
- copy: {src: sealed.txt, dest: opened}
- include_vars: more.yml
- {fail: {msg: "{{ single }} {{ more }}"}, ignore_errors: true}
- debug: {msg: "{{ shown }}"}`,
      'vars_files: [whole.yml, inline.yml]',
    ),
    {
      files: {
        'whole.yml': seal('whole: canary-1\nshown: on-purpose'),
        'inline.yml': `single: ${inline('canary-2', 'two', 'prod')}`,
        'vars/more.yml': seal('more: canary-3'),
        'files/sealed.txt': seal('canary-4\n'),
        one: 'one\r\n',
        'two-client': '#!/bin/sh\n[ "$*" = "--vault-id prod" ] && echo two',
      },
      args: ['-vvv', '--diff', '--vault-password-file', 'one', '--vault-id', 'prod@two-client'],
    },
  )
  t.equal(run.status, 0, run.output)
  lacks(t, run.output, /canary/)
  matches(t, run.output, /on-purpose/)
  t.equal(fs.readFileSync(path.join(run.cwd, 'opened'), 'utf8'), 'canary-4\n')
})

t.test('an error quotes no line of a vault, or of -e', async t => {
  const files = { 'bad.yml': seal('a: canary: x'), 'lazy.yml': seal('a: "canary{{ nope }}"'), one: 'one' }
  for (const [given, place] of [
    ['@bad.yml', /bad.yml:1:/],
    ['@lazy.yml', /lazy.yml:1:5/],
    ['{"a": canary: x}', /--extra-vars:1:/],
  ]) {
    const run = await play(onLocalhost('- debug: {msg: "{{ a }}"}'), {
      files,
      args: ['-e', given],
      env: { ANSIBLE_VAULT_PASSWORD_FILE: 'one' },
    })
    matches(t, run.output, place)
    lacks(t, run.output, /canary/)
  }
})

t.test('the password can be piped to --ask-vault-pass', async t => {
  const cwd = folderWith({ 'play.yml': seal(onLocalhost('- debug:')) })
  t.equal((await trueup(['play', 'play.yml', '-J'], { cwd, input: 'one\n' })).exitCode, 0)
  matches(t, await trueup(['play', 'play.yml'], { cwd }), { exitCode: 1, stderr: /no password was given/ })
})
