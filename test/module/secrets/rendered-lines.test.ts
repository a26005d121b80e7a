import fc from 'fast-check'
import t from 'tap'
import { renderedLines } from '../../../src/module/secrets/rendered-lines.js'
import { Secrets } from '../../../src/module/secrets/secrets.js'
import { contains, lacks } from '../../support/assertions.js'
import { onLocalhost } from '../../support/command.js'
import { runHere } from '../../support/project.js'

function linesAt(text, offset, known = []) {
  const secrets = new Secrets()
  for (const each of known) secrets.add(each)
  return renderedLines({ file: 'a.j2', text, offset }, secrets)
}

t.test('an error in rendered YAML shows the rendered lines', async t => {
  const tasks = `
- {k8s: {template: map.j2}, ignore_errors: true}
- {k8s: {definition: "{{ lookup('template', 'map.j2') }}"}, ignore_errors: true}
- {debug: {msg: "{{ lookup('template', 'map.j2') | from_yaml }}"}, ignore_errors: true}`
  const template =
    '{# one #}\n{# two #}\nkind: ConfigMap\ndata:\n  token: canary\n  cfg: {{ {"marker": 1} | to_nice_yaml }}'
  const run = await runHere(onLocalhost(tasks), { files: { 'templates/map.j2': template } })
  const lines = '\n  1 | kind: ConfigMap\n  2 | data:\n  3 |   token: ********\n> 4 |   cfg: marker: 1'
  for (const [n, name] of ['map.j2', 'definition', 'from_yaml'].entries()) {
    contains(t, run.results[n].result.msg, `${name}, at line 4 of the rendered text: Invalid YAML`)
    contains(t, run.results[n].result.msg, lines)
  }
  lacks(t, run.output, 'canary')
})

t.test('known secrets keep their lines, and credentials are hidden by name', async t => {
  const text = 'a: first half\nsecond half\n- name: DB_PASSWORD\n  value: x\nurl: https://me:x@host'
  t.equal(
    linesAt(text, text.indexOf('value'), ['first half\nsecond half']),
    '  1 | a: ********\n  2 | ********\n  3 | - name: DB_PASSWORD\n> 4 |   value: ********\n  5 | url: https://me:********@host',
  )
  t.equal(linesAt(`a: [${'b, '.repeat(100)}\n`, 304), '> 1 | (a long line)')
})

t.test("no line of a Secret's data shows, however it is indented", async t => {
  const line = fc
    .tuple(
      fc.constantFrom('', ' ', '  ', '    ', '\t'),
      fc.constantFrom('', 'a: ', 'name: ', '- ', '# ', '--- ', '-----'),
    )
    .map(([margin, lead]) => `${margin}${lead}zq`)
  const property = fc.property(
    fc.array(line, { minLength: 1 }),
    fc.constantFrom('\n', '\r\n'),
    fc.nat(),
    (lines, end, at) => {
      const text = ['kind: Secret', 'stringData:', '  pem: |', ...lines].join(end)
      return !linesAt(text, at % text.length).includes('zq')
    },
  )
  t.equal(fc.check(property, { seed: 1, numRuns: 500 }).counterexample, null)
})
