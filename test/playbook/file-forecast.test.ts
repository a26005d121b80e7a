import fs from 'node:fs'
import path from 'node:path'
import { execa } from 'execa'
import t from 'tap'
import { Random } from '../../src/templating/python/random.js'
import { matches } from '../support/assertions.js'
import { folderWith, onLocalhost, play, trueup } from '../support/command.js'
import { resultsOf, tasksOf } from '../support/results.js'

const SEQUENCES = Number(process.env.FORECAST_SEQUENCES ?? 25)
const NAMES = ['a', 'b', 'd', 'e', 'd/a', 'd/c', 'e/a', 'd/e', 'd/e/a']
const START = { a: 'k: one\n', 'd/a': 'k: two\n', 'd/e/a': 'k: three\n' }

/** Each draws a task for the folder `top`. Check mode takes a missing folder to be made by then, so writes ask first. */
function drawTask(random, top) {
  const [name, other] = [0, 1].map(() => `${top}/${random.choice(NAMES)}`)
  const [word, mode] = [random.choice(['one', 'two', 'four']), random.choice(['0700', '0750', '0755'])]
  const when = `'${path.dirname(name)}' is directory`
  const isPlain = `${when} and '${name}' is not directory and ('${name}' is exists or '${name}' is not link)`
  const show = expression => ({ debug: { msg: `{{ ${expression} }}` } })
  return random.choice([
    { copy: { dest: name, content: `k: ${word}\n` }, when },
    { copy: { dest: name, content: `k: ${word}\n`, mode, force: word === 'one' }, when },
    { copy: { dest: name, src: other, remote_src: word === 'one' }, when: `${when} and '${other}' is file` },
    { copy: { dest: `${top}/e`, src: `${top}/d/`, remote_src: true }, when: `'${top}/e' is not link` },
    { template: { dest: name, src: other }, when: `${when} and '${other}' is file` },
    { lineinfile: { path: name, regexp: '^k', line: `k: ${word}`, create: true }, when: isPlain },
    { blockinfile: { path: name, block: `b: ${word}` } },
    { replace: { path: name, regexp: word, replace: 'five' } },
    { file: { path: name, state: 'absent' } },
    { file: { path: name, state: 'directory', mode } },
    { file: { path: name, state: 'touch' }, when: isPlain },
    { file: { path: name, mode } },
    { file: { path: name, state: 'link', src: path.relative(path.dirname(name), other) }, when },
    { file: { path: name, state: 'hard', src: other, force: true }, when: `${isPlain} and '${other}' is file` },
    { unarchive: { src: 'bundle.tar', dest: name }, when: `'${name}' is directory` },
    { stat: { path: name, follow: word === 'one', get_mime: false, get_attributes: false } },
    { slurp: { src: name } },
    { find: { paths: top, recurse: true, file_type: 'any', get_checksum: true } },
    { find: { paths: top, recurse: true, contains: `k: ${word}` } },
    { include_vars: { file: name, name: 'read' } },
    show(`lookup('file', '${name}')`),
    show(`lookup('template', '${name}')`),
    show(`query('fileglob', '${path.dirname(name)}/*')`),
    show(`query('first_found', ['${name}', '${other}'], skip=true)`),
    show(`['${name}' is exists, '${name}' is link, '${name}' | realpath]`),
  ])
}

/** A result, less what differs between two real runs too. */
function essence({ status, result }) {
  if (status === 'failed') return { status }
  const facts = file => [
    file.path,
    file.exists,
    file.mode,
    file.isdir,
    file.islnk,
    file.checksum,
    file.isreg && file.nlink,
  ]
  const { stat, files, content, msg, checksum, mode, state, forecast, ansible_facts: variables } = result
  return {
    status,
    stat: stat && facts(stat),
    files: files?.map(facts),
    content,
    msg,
    checksum,
    mode,
    state,
    forecast,
    variables,
  }
}

const contentsOf = async cwd => (await execa('find', ['.', '-printf', '%p %m %s %T@ %l\n'], { cwd })).stdout

t.test('random file tasks and reads are forecast just as they then run', async t => {
  const tops = Array.from({ length: SEQUENCES }, (_, n) => `s${n}`)
  const start = tops.flatMap(top => Object.entries(START).map(([name, text]) => [`${top}/${name}`, text]))
  const cwd = folderWith({ ...Object.fromEntries(start), 'packed/a': 'k: packed\n', 'packed/e/a': 'k: deep\n' })
  await execa('tar', ['-cf', 'bundle.tar', '-C', 'packed', 'a', 'e'], { cwd })
  const random = new Random('files')
  const tasks = tops.flatMap(top => Array.from({ length: 15 }, () => drawTask(random, `${cwd}/${top}`)))
  fs.writeFileSync(`${cwd}/play.yml`, onLocalhost(tasksOf(tasks), 'ignore_errors: true'))
  const TMPDIR = folderWith()
  const run = async (...flags) =>
    resultsOf(await trueup(['play', 'play.yml', '--output', 'json', ...flags], { cwd, env: { TMPDIR } })).map(essence)

  const before = await contentsOf(cwd)
  const forecast = await run('--check')
  t.equal(await contentsOf(cwd), before, 'the check writes nothing')
  t.strictSame(fs.readdirSync(TMPDIR), [], 'and leaves no temporary file')
  const real = await run()
  t.equal(real.length, tasks.length)
  t.ok(real.filter(({ status }) => status === 'changed').length > tasks.length / 5, 'many tasks write')
  for (const [n, top] of tops.entries()) {
    const part = results => tasks.map((task, at) => ({ task, ...results[at] })).slice(n * 15, n * 15 + 15)
    t.strictSame(part(forecast), part(real), top)
  }
})

const check = async (tasks, { args = ['--check'], ...options } = {}) => {
  const run = await play(onLocalhost(tasksOf(tasks)), { args: [...args, '--output', 'json'], ...options })
  return { ...run, results: resultsOf(run) }
}
const verdicts = ({ results }) => results.map(({ status, result }) => [status, result.forecast].join(' ').trim())
const write = { copy: { dest: 'note', content: 'new' } }
const read = { debug: { msg: "{{ lookup('file', 'note') }}" } }
const files = { note: 'old' }

t.test('only a task of the forecast sees would-be files', async t => {
  const said = async (tasks, args) => (await check(tasks, { files, args })).results.at(-1).result.msg
  t.equal(await said([write, read]), 'new')
  t.equal(await said([write, read], ['--check', '--no-forecast']), 'old')
  t.equal(
    await said(
      [write, read].map(task => ({ ...task, check_mode: true })),
      [],
    ),
    'old',
  )
  for (const mode of [false, 'no', '{{ 1 == 2 }}']) t.equal(await said([write, { ...read, check_mode: mode }]), 'old')
  t.equal(await said([write, { ...read, check_mode: '{{ 1 == 1 }}' }]), 'new')
  const real = { copy: { dest: 'note', content: 'real' }, check_mode: false }
  t.equal(await said([write, real, read]), 'real', 'a real write has the last word')
})

t.test('a templated check_mode holds for variables, conditions, loops and each item', async t => {
  const seen = "lookup('file', 'note')"
  const block = [
    { copy: { dest: 'by-var', content: '{{ text }}' }, vars: { text: `{{ ${seen} }}` }, timeout: 60 },
    { copy: { dest: 'by-when', content: 'old' }, when: `${seen} == 'old'` },
    { copy: { dest: 'by-loop', content: '{{ item }}' }, with_file: ['note'] },
  ]
  const byItem = {
    copy: { dest: 'dry-{{ item }}', content: `{{ ${seen} }}` },
    loop: [true, false],
    check_mode: '{{ item }}',
  }
  const { cwd } = await check([write, { block, check_mode: '{{ dry }}', vars: { dry: false } }, byItem], { files })
  const written = fs.readdirSync(cwd).filter(name => /^(by|dry)-/.test(name))
  t.strictSame(
    written.map(name => `${name} ${fs.readFileSync(`${cwd}/${name}`, 'utf8')}`),
    ['by-loop old', 'by-var old', 'by-when old', 'dry-False old'],
  )
})

t.test('temporary files and passwords are forecast', async t => {
  const run = await check([
    { tempfile: { state: 'directory', path: '.' }, register: 'scratch' },
    { set_fact: { word: "{{ lookup('password', scratch.path ~ '/word') }}" } },
    { assert: { that: "lookup('file', scratch.path ~ '/word') == word" } },
    { copy: { dest: 'given', content: 'chosen' } },
    { assert: { that: "lookup('password', 'given') == 'chosen'" } },
  ])
  t.strictSame(verdicts(run), ['changed', 'ok', 'ok', 'changed', 'ok'])
  t.strictSame(fs.readdirSync(run.cwd), ['play.yml'])
})

t.test('what a skipped command would make is unknown, and fails nothing that follows from it', async t => {
  const make = { command: { cmd: 'make', creates: 'out.yml' } }
  const run = await check([
    make,
    make,
    { slurp: { src: 'out.yml' }, register: 'out' },
    { set_fact: { text: '{{ out.content | b64decode }}' } },
    { copy: { dest: 'second', content: '{{ text }}' } },
    { lineinfile: { path: 'second', line: 'more' } },
    { include_vars: 'out.yml' },
    { assert: { that: 'from_the_file == 1' } },
    { copy: { dest: 'out.yml', content: 'known' } },
    { assert: { that: "lookup('file', 'out.yml') == 'known'" } },
    { slurp: { src: 'unrelated' } },
  ])
  const [reads, writes] = ['skipped unknown', 'changed unknown']
  t.strictSame(verdicts(run), [
    'changed',
    'ok unknown',
    reads,
    reads,
    writes,
    writes,
    reads,
    reads,
    writes,
    'ok',
    'failed',
  ])
})

t.test('a download that check mode leaves out is unknown', async t => {
  const url = `file://${folderWith(files)}/note`
  const run = await check([{ get_url: { url, dest: 'note' } }, { stat: { path: 'note' } }, read])
  t.strictSame(verdicts(run), ['changed unknown', 'ok unknown', 'skipped unknown'])
  t.equal(run.results[1].result.stat.exists, true)
})

t.test('an assertion that holds only on the disk warns, and one that holds nowhere fails', async t => {
  const asserts = ['new', 'old', 'other'].map(word => ({ assert: { that: `lookup('file', 'note') == '${word}'` } }))
  const run = await check([write, ...asserts], { files })
  t.strictSame(verdicts(run), ['changed', 'ok', 'ok unknown', 'failed'])
  matches(t, run.results[2].result.warnings, [/The real run may fail here/])
})

t.test('a failure that is ignored keeps its shape', async t => {
  const run = await check([{ command: 'touch note' }, { slurp: { src: 'note' }, ignore_errors: true }])
  t.strictSame(verdicts(run), ['skipped', 'failed unknown'])
})

t.test("a later play's vars_files are read as they would be", async t => {
  const first = onLocalhost(tasksOf([{ copy: { dest: 'vars.yml', content: 'k: new' } }]))
  const second = onLocalhost(tasksOf([{ assert: { that: "k == 'new'" } }]), 'vars_files: [vars.yml]')
  t.equal((await play(first + second, { args: ['--check'], files: { 'vars.yml': 'k: old' } })).status, 0)
})

const writeTasks = (dest, tasks) => ({ copy: { dest, content: tasksOf(tasks) } })
const say = msg => ({ debug: { msg } })

t.test('included tasks and roles are read as they would be, and none of them really runs', async t => {
  const run = await check(
    [
      writeTasks('sub/outer.yml', [{ import_tasks: 'inner.yml' }, { ...write, check_mode: false }]),
      writeTasks('sub/inner.yml', [say('new')]),
      writeTasks('roles/made/tasks/main.yml', [say('role')]),
      { include_tasks: 'sub/outer.yml' },
      { include_role: { name: 'made' } },
    ],
    { files: { 'sub/outer.yml': tasksOf([say('old')]) } },
  )
  t.strictSame(
    run.results.slice(3).map(({ status, result }) => result.msg ?? status),
    ['new', 'changed', 'role'],
  )
  t.equal(fs.existsSync(`${run.cwd}/note`), false)
})

t.test('tasks that a skipped command would write or may alter are unknown', async t => {
  const [include, use] = [{ include_tasks: 'made.yml' }, say('{{ set_there }}')]
  const made = await check([{ command: { cmd: 'make', creates: 'made.yml' } }, include, use])
  t.strictSame(verdicts(made), ['changed', 'skipped unknown', 'skipped unknown'])
  const altered = await check([{ command: 'touch made.yml' }, include], {
    files: { 'made.yml': tasksOf([say('old')]) },
  })
  t.strictSame(verdicts(altered), ['skipped', 'ok unknown'])
  t.equal((await check([include])).status, 2, 'a file that nothing would make still fails')
})

t.test('a doubt follows its value through hostvars, vars, add_host and vars_files', async t => {
  const first = [
    { command: { cmd: 'touch note vars.yml', creates: 'done' } },
    { set_fact: { sure: 1 } },
    { set_fact: { text: "{{ lookup('file', 'note') }}" } },
    { add_host: { name: 'other', given: '{{ text }}' } },
    ...['hostvars.localhost.text', 'vars.text', 'hostvars.other.given', 'hostvars.localhost.sure', 'vars.sure'].map(
      name => say(`{{ ${name} }}`),
    ),
  ]
  const second = onLocalhost(tasksOf([say('{{ k }}'), say('{{ j }}')]), 'vars_files: [vars.yml, sure.yml]')
  const run = await play(onLocalhost(tasksOf(first)) + second, {
    args: ['--check', '--output', 'json'],
    files: { ...files, 'vars.yml': 'k: old', 'sure.yml': 'j: 1' },
  })
  t.strictSame(
    resultsOf(run)
      .slice(4)
      .map(({ result }) => `${result.msg} ${result.forecast ?? 'sure'}`),
    ['old unknown', 'old unknown', 'old unknown', '1 sure', '1 sure', 'old unknown', '1 sure'],
  )
})
