import fs from 'node:fs'
import t from 'tap'
import { contains, matches } from '../../support/assertions.js'
import { onLocalhost, play, recapOf, trueup } from '../../support/command.js'

const files = {
  'templates/a.j2': '{% include "head.j2" %}\n\n  {% if n %}\né={{ n }}\n  {% endif %}\n',
  'templates/head.j2': '# {{ ansible_managed }} {{ template_destpath }}',
  'templates/run.j2': '#!/bin/sh\n[[ n ]] {{ n }}\n',
}

t.test('check, run, run again', async t => {
  const tasks = `
- template: {src: a.j2, dest: a, lstrip_blocks: true, mode: '0600'}
- template: {src: a.j2, dest: b, lstrip_blocks: true, newline_sequence: '\\r\\n', output_encoding: latin-1}
- template: {src: run.j2, dest: new/, mode: preserve, variable_start_string: '[[', variable_end_string: ']]'}`
  const { cwd, recap, stdout } = await play(onLocalhost(tasks, 'vars: {n: 5}'), { files, args: ['--check', '--diff'] })
  t.strictSame(recap.localhost, { ok: 3, changed: 3 })
  contains(t, stdout, '+é=5')
  t.strictSame(fs.readdirSync(cwd), ['play.yml', 'templates'])

  const run = async () => recapOf((await trueup(['play', 'play.yml'], { cwd })).stdout).localhost
  t.strictSame(await run(), { ok: 3, changed: 3 })
  t.equal(fs.readFileSync(`${cwd}/a`, 'utf8'), '# Ansible managed a\né=5\n')
  t.equal(fs.readFileSync(`${cwd}/b`, 'latin1'), '# Ansible managed b\r\né=5\r\n')
  t.equal(fs.readFileSync(`${cwd}/new/run.j2`, 'utf8'), '#!/bin/sh\n5 {{ n }}\n')
  t.equal(fs.statSync(`${cwd}/a`).mode & 0o777, 0o600)
  t.equal(fs.statSync(`${cwd}/new/run.j2`).mode, fs.statSync(`${cwd}/templates/run.j2`).mode)
  t.strictSame(await run(), { ok: 3 })
})

t.test('a fault leaves the old file as it is', async t => {
  const tasks = `
- {template: {src: a.j2, dest: old}, ignore_errors: true}
- {template: {src: nope.j2, dest: old}, ignore_errors: true}
- {template: {src: a.j2, dest: old, output_encoding: ascii}, vars: {n: 1}, ignore_errors: true}
- {template: {src: a.j2, dest: old, validate: 'false %s'}, vars: {n: 1}, ignore_errors: true}`
  const { cwd, recap, output } = await play(onLocalhost(tasks), { files: { ...files, old: 'old' } })
  t.strictSame(recap.localhost, { ok: 4, ignored: 4 })
  matches(t, output, /a\.j2:3:\d+: 'n' is undefined[^]*Could not find or access 'nope.j2'[^]*ascii lacks/)
  t.equal(fs.readFileSync(`${cwd}/old`, 'utf8'), 'old')
})
