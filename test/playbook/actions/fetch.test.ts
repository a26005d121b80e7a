import fs from 'node:fs'
import t from 'tap'
import { contains } from '../../support/assertions.js'
import { folderWith, play, recapOf, trueup } from '../../support/command.js'

const playbook = `
- hosts: all
  gather_facts: false
  tasks:
    - fetch: {src: etc/a, dest: got}
      register: got
    - fetch: {src: etc/a, dest: "flat/{{ inventory_hostname }}/", flat: true}
    - assert: {that: "lookup('file', 'got/' ~ inventory_hostname ~ '/etc/a') == 'text'"}
    - when: not ansible_check_mode
      block:
        - fetch: {src: nope, dest: got, fail_on_missing: false}
          register: ignored
        - fetch: '{{ item }}'
          loop: [{src: nope, dest: got}, {src: etc, dest: got}, {src: etc/a, dest: got, flat: true}]
          register: bad
          ignore_errors: true
        - assert:
            that:
              - got.checksum == 'text' | checksum and got.file == 'etc/a'
              - got.dest == playbook_dir ~ '/got/' ~ inventory_hostname ~ '/etc/a'
              - ignored.msg is search('does not exist.*ignored')
              - bad.results | map(attribute='failed') == [true, true, true]`

t.test('check, run, run again', async t => {
  const args = ['-i', 'one,two', '-c', 'local']
  const { cwd, recap, output } = await play(playbook, { files: { 'etc/a': 'text' }, args: [...args, '--check'] })
  t.strictSame(recap.one, { ok: 1, skipped: 5 }, output)
  t.strictSame(fs.readdirSync(cwd), ['etc', 'play.yml'])

  const run = async (...more) => (await trueup(['play', 'play.yml', ...args, ...more], { cwd })).stdout
  t.strictSame(recapOf(await run()).two, { ok: 6, changed: 2, ignored: 1 })
  t.equal(fs.readFileSync(`${cwd}/flat/two/a`, 'utf8'), 'text')
  t.strictSame(recapOf(await run()).two, { ok: 6, ignored: 1 })
})

t.test('a source with .. does not overwrite a file outside dest', async t => {
  const book = `
- hosts: localhost
  gather_facts: false
  tasks:
    - fetch: {src: ../f, dest: got}
    - fetch: {src: ../../f, dest: got}`
  const cwd = folderWith({ f: 'far', 'a/f': 'near', 'a/b/f': 'precious', 'a/b/play.yml': book })
  const { exitCode, stdout } = await trueup(['play', 'play.yml'], { cwd: `${cwd}/a/b` })
  contains(t, stdout, 'outside dest')
  const read = name => fs.readFileSync(`${cwd}/a/b/${name}`, 'utf8')
  t.strictSame([exitCode, read('got/f'), read('f')], [2, 'near', 'precious'])
})
