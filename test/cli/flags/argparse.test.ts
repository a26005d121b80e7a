import fc from 'fast-check'
import t from 'tap'
import { readCommandLine } from '../../../src/cli/flags/argparse.js'
import { spellingsOf } from '../../../src/cli/flags/flag.js'
import { COMMANDS } from '../../../src/cli/grammar.js'
import { parserFor } from '../../../src/cli/parser.js'

/** What the command's handler would get. */
async function parse(program, words) {
  const stop = flags => {
    throw Object.assign(new Error('parsed'), { flags })
  }
  try {
    return await parserFor(program, words).middleware(stop).parseAsync()
  } catch (error) {
    if (error.flags) return error.flags
    throw error
  }
}

const pick = (flags, wanted) => Object.fromEntries(Object.keys(wanted).map(key => [key, flags[key]]))

t.test('flags are read as argparse reads them', async t => {
  for (const [words, wanted] of [
    [['-thelm', '-llocalhost', '-eenv=prod', '-ev=2'], { tags: ['helm'], limit: 'localhost', e: ['env=prod', 'v=2'] }],
    [['-CDvvlweb', '-v'], { check: true, diff: true, verbose: 3, limit: 'web' }],
    [['-Cl', 'web', '-t=a', '-Dt=b'], { limit: 'web', tags: ['a', 'b'] }],
    [['--start-at=x', '--sk', 'y', '--dif'], { startAtTask: 'x', skipTags: ['y'], diff: true }],
    [['--d', '--fork=2', '--det', '--no-f'], { diff: true, forks: 2, detailedExitcode: true, forecast: false }],
    [['-l', '-1', '--ssh-common-args', '-4 -v', '--tags=-x'], { limit: '-1', sshCommonArgs: '-4 -v', tags: ['-x'] }],
    [['-l', 'a', '-l', 'b', '-f', '1', '-f', ' 1_0'], { limit: 'b', forks: 10 }],
    [['--tags=', '-t', '"a"', '--limit="007"'], { tags: ['', '"a"'], limit: '"007"' }],
    [['-C', 'true', '1.0', '-t', 'x', 'help'], { playbooks: ['site.yml', 'true', '1.0', 'help'] }],
    [['--', '-v', '--'], { playbooks: ['site.yml', '-v', '--'], verbose: 0 }],
    [['--step', '-ubob', '-T3', '--key-file', 'id'], { step: true, user: 'bob', timeout: 3, privateKey: 'id' }],
  ]) {
    t.strictSame(pick(await parse('trueup', ['play', 'site.yml', ...words]), wanted), wanted, words.join(' '))
    t.strictSame(pick(await parse('ansible-playbook', ['site.yml', ...words]), wanted), wanted)
  }
})

t.test("a flag's value may be the name of a command, even before the command", async t => {
  const wanted = { _: ['play'], tags: ['vault'], playbooks: ['run'] }
  t.strictSame(pick(await parse('trueup', ['-t', 'vault', 'play', 'run']), wanted), wanted)
  const strings = { _: ['vault', 'encrypt_string'], texts: ['-', 'view', '12'] }
  t.strictSame(pick(await parse('trueup', ['-v', 'vault', 'encrypt_string', '-', 'view', '12']), strings), strings)
})

t.test('a wrong command line is a usage error that quotes no value', async t => {
  for (const [line, message] of [
    ['play', /Not enough/],
    ['play a --chekc', /^Unknown argument: --chekc. Did you mean '--check'\?$/],
    ['play a --pasword=canary', /^Unknown argument: --pasword.$/],
    ['play a -Cz', /^Unknown argument: -z.$/],
    ['play a -Chelm', /-h asks for the help/],
    ['play a --bogus --help', /Unknown argument/],
    ['play a --li x', /^--li could be any of --limit, --list-hosts, --list-tasks, --list-tags.$/],
    ['play a --check=false', /^--check takes no value.$/],
    ['play a --no-check', /Unknown argument/],
    ['play a -t', /-t needs a value/],
    ['play a -t -C', /-t needs a value/],
    ['play a -t -- x', /-t needs a value/],
    ['play a -f 1.5', /^-f takes a whole number.$/],
    ['play a --output yaml', /Invalid values/],
    ['play a -k --conn-pass-file f', /mutually exclusive/],
    ['run a b', /Unknown argument: b/],
    ['inventory --list-hosts', /Unknown argument/],
    ['vault', /Name an action/],
    ['vault veiw', /Did you mean view/],
    ['vault edit', /Not enough/],
    ['vault view a --output b', /Unknown argument/],
    ['vault rekey a --new-vault-id b --new-vault-password-file c', /mutually exclusive/],
    ['sandbox up -x', /Unknown argument/],
  ]) {
    const error = await parse('trueup', line.split(' ')).catch(error => error)
    t.strictSame([error.status, message.test(error.message)], [2, true], `${line}: ${error.message}`)
  }
})

t.test("trueup's own flags spoil no abbreviation of Ansible's", async t => {
  for (const { flags } of [COMMANDS.play, COMMANDS.run]) {
    const ansibles = Object.fromEntries(Object.entries(flags).filter(([, flag]) => !flag.isOwn))
    const read = (table, start) => {
      try {
        return readCommandLine([start, '1'], { flags: table })
      } catch {
        return undefined
      }
    }
    const starts = Object.entries(ansibles)
      .flatMap(([name, flag]) => spellingsOf(name, flag))
      .flatMap(spelling => Array.from(spelling.slice(2), (_, n) => spelling.slice(0, n + 3)))
      .filter(start => read(ansibles, start))
    t.ok(starts.length > 100)
    t.strictSame(
      starts.map(start => read(flags, start)),
      starts.map(start => read(ansibles, start)),
    )
  }
})

t.test('any text reaches the command unchanged', async t => {
  const text = fc.string({ unit: fc.constantFrom(...'-="\' .,0h\\é\n'), maxLength: 6 })
  const property = fc.asyncProperty(text, text, text, async (limit, tag, playbook) => {
    const flags = await parse('ansible-playbook', [`--limit=${limit}`, `-Ct=${tag}`, '--', playbook])
    return JSON.stringify([flags.limit, flags.tags, flags.playbooks]) === JSON.stringify([limit, [tag], [playbook]])
  })
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 150 }))
})
