import fc from 'fast-check'
import { dump } from 'js-yaml'
import t from 'tap'
import { InputError, messageOf } from '../../src/values/input-error.js'
import { canonicalJson, toJson } from '../../src/values/json.js'
import { repr } from '../../src/values/text.js'
import { Template } from '../../src/values/value.js'
import { readManifests } from '../../src/yaml/manifest.js'
import { readPlaybookYaml } from '../../src/yaml/playbook.js'
import { matches } from '../support/assertions.js'
import { readKey } from '../support/recorded/keys.js'

const cases = readKey('yaml.jsonl')
const failureOf = read => {
  try {
    read()
  } catch (error) {
    return error instanceof InputError ? messageOf(error) : `crash: ${error}`
  }
  return 'no error'
}

t.test('playbooks read as in Ansible', async t => {
  for (const { id, yaml, ansible, ansible_repr } of cases.filter(each => each.ansible !== 'error')) {
    const value = readPlaybookYaml(yaml, id)
    if (/date(time)?\(|b'/.test(ansible_repr)) t.strictSame(toJson(value), ansible, id)
    else t.equal(repr(value), ansible_repr, id)
  }
})

t.test('manifests read as in kubectl', async t => {
  for (const { id, yaml, kubectl } of cases.filter(each => each.kubectl !== 'error')) {
    t.equal(canonicalJson(readManifests(yaml, id)[0]), canonicalJson(kubectl), id)
  }
})

t.test('what both programs refuse is refused with its place', async t => {
  for (const { id, yaml, ansible, kubectl } of cases) {
    if (ansible !== 'error' || kubectl !== 'error' || id === 'anchor-with-dot') continue
    for (const read of [readPlaybookYaml, readManifests])
      matches(
        t,
        failureOf(() => read(yaml, 'f.yml')),
        /^f\.yml:\d+:\d+: /,
        id,
      )
  }
  matches(
    t,
    failureOf(() => readPlaybookYaml('a: 1\nb: {{ x }}\n', 'f.yml')),
    /f\.yml:2:4: .* must be put in quotes/,
  )
})

t.test('only trusted, safe text becomes a template', async t => {
  const trust = { authored: new Set() }
  const [plain, unsafe, nested] = readPlaybookYaml(
    '- "{{ a }}"\n- !unsafe "{{ a }}"\n- !unsafe ["{{ a }}"]\n- b',
    'f',
    trust,
  )
  t.type(plain, Template)
  t.strictSame([unsafe, nested, [...trust.authored]], ['{{ a }}', ['{{ a }}'], ['b']])
  t.equal(readPlaybookYaml('"{{ a }}"', 'f'), '{{ a }}')
})

t.test('empty documents do not count, and a second real one is named', async t => {
  t.equal(repr(readPlaybookYaml('---\n---\n- a\n---\n# end\n', 'f')), "['a']")
  t.strictSame(readManifests('---\n---\na: 1\n---\n', 'f'), [{ a: 1 }])
  matches(
    t,
    failureOf(() => readPlaybookYaml('- a\n---\n- b\n', 'f')),
    /^f:3:1: Expected one YAML document/,
  )
})

t.test('input past a limit is refused', async t => {
  const bomb = [
    'a0: &a0 [x, x]',
    ...Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`),
  ].join('\n')
  matches(
    t,
    failureOf(() => readManifests(bomb, 'f')),
    /Aliases expand/,
  )
  matches(
    t,
    failureOf(() => readManifests('a: &a [*a]', 'f')),
    /no complete anchor/,
  )
  matches(
    t,
    failureOf(() => readManifests('['.repeat(5000), 'f')),
    /^f:1:\d+: Invalid YAML/,
  )
})

t.test('any data survives being written as YAML or JSON, with CRLF or not', async t => {
  const { value } = fc.letrec(tie => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.string(),
      fc.integer(),
      fc.boolean(),
      fc.constant(null),
      fc.array(tie('value')),
      fc.dictionary(fc.string(), tie('value'), { noNullPrototype: true }),
    ),
  }))
  const property = fc.property(value, data => {
    const texts = [dump({ data }, { forceQuotes: true }), JSON.stringify({ data }, null, 1)].flatMap(text => [
      text,
      text.replaceAll('\n', '\r\n'),
    ])
    return texts.every(text =>
      [readManifests(text, 'f')[0], toJson(readPlaybookYaml(text, 'f'))].every(
        read => canonicalJson(read) === canonicalJson({ data }),
      ),
    )
  })
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }))
})
