import fc from 'fast-check'
import t from 'tap'
import { fieldMatcher, labelMatcher } from '../../src/kube/object/selector.js'
import { Secrets } from '../../src/module/secrets/secrets.js'
import { readIniInventory } from '../../src/playbook/inventory/ini.js'
import { Inventory } from '../../src/playbook/inventory/inventory.js'
import { matchHosts } from '../../src/playbook/inventory/patterns.js'
import { readYamlInventory } from '../../src/playbook/inventory/yaml.js'
import { splitWords } from '../../src/playbook/load/key-value.js'
import { Sources } from '../../src/playbook/sources.js'
import { InputError } from '../../src/values/input-error.js'
import { Template, isDict } from '../../src/values/value.js'
import { templarFor } from '../support/templating.js'

/** Set FUZZ_RUNS for a longer search. */
const numRuns = Number(process.env.FUZZ_RUNS ?? 500)
const ODD = [
  '__proto__',
  'constructor',
  'toString',
  '\\',
  '"',
  "'",
  ' ',
  ' ',
  '\t',
  '\n',
  '\r',
  '\0',
  '\ud800',
  'é',
  '😀',
]
const words = text => text.trim().split(/\s+/)
const soup = pieces =>
  fc.array(fc.constantFrom(...pieces, ...ODD), { maxLength: 12, size: 'max' }).map(parts => parts.join(''))

/** JavaScript's own words, which would tell a user nothing. */
const INTERNAL =
  /Cannot read prop|is not a function|is not iterable|call stack|Invalid (\w+ length|code point|count)|BigInt|\[object |native code/

function refusesClearly(name, inputs, read, { placed = false } = {}) {
  t.test(`${name}: any input is read, or refused with a clear error`, async t => {
    let [accepted, refused] = [0, 0]
    const holds = async input => {
      try {
        await read(input)
        accepted++
      } catch (error) {
        if (!(error instanceof InputError) || INTERNAL.test(error.message) || (placed && !error.location)) throw error
        refused++
      }
    }
    await fc.assert(fc.asyncProperty(inputs, holds), { numRuns, seed: 7, includeErrorInReport: true })
    t.ok(accepted > 0 && refused > 0, `${accepted} read, ${refused} refused`)
  })
}

const templar = templarFor({ a: [1, 'b', null], d: { k: 1.5 }, s: 'x y' })
const render = text => templar.resolve(new Template(text, { file: 'f.yml', text, offset: 0 }))
const TAGS = words('{{ }} {% %} {# #} {%- -%} {{a}} {%raw%} {%endraw%} {%else%} {%endif%} {%endfor%} {%endmacro%}')
const STATEMENTS = [
  '{% if a %}',
  '{% for x in a %}',
  '{% macro m(x) %}',
  '{% set ',
  '{% for ',
  '{% call ',
  '{% include ',
]
const SYMBOLS = words(String.raw`a d s 0 1 1e999 0x '\U99999999' '\N{x}' ( ) [ ] { } , : . | ~ + - * ** // % = == <`)
const KEYWORDS = [' if ', ' else ', ' in ', ' is ', ' not ', 'none', 'join', 'map', 'range', 'loop']
refusesClearly('Jinja tags', soup([...TAGS, ...STATEMENTS, ...SYMBOLS]), render, { placed: true })
refusesClearly('Jinja syntax', soup([...SYMBOLS, ...KEYWORDS]), text => render(`{{ ${text} }}`), { placed: true })

const VALUES = words(
  `a d s 0 -1 2 1.5 1e999 (1e999-1e999) 10**30 none true nope '' '%s' '{}' '__proto__' 'constructor' [] {}`,
)
const FILTERS = words(`abs attr batch center combine dict2items dictsort extract first flatten float format from_json
  from_yaml groupby hash human_readable human_to_bytes indent int items2dict join json_query log map max password_hash
  product random regex_replace regex_search replace round selectattr slice sort split strftime subelements sum to_datetime
  to_json to_nice_yaml truncate unique urlencode urlsplit wordwrap zip`)
const { expression } = fc.letrec(tie => {
  const inner = tie('expression')
  const joined = (write, ...parts) => fc.tuple(...parts).map(each => write(...each))
  const filter = fc.constantFrom(...FILTERS)
  return {
    expression: fc.oneof(
      { maxDepth: 2 },
      fc.constantFrom(...VALUES),
      joined(
        (a, operator, b) => `(${a} ${operator} ${b})`,
        inner,
        fc.constantFrom(...words('+ * ** // % ~ < in')),
        inner,
      ),
      joined((a, b) => `(${a})[${b}]`, inner, inner),
      joined((a, name, args) => `(${a})|${name}(${args.join()})`, inner, filter, fc.array(inner, { maxLength: 2 })),
    ),
  }
})
refusesClearly('Jinja values', expression, text => render(`{{ ${text} }}`), { placed: true })

refusesClearly('k=v', soup(words(String.raw`a = = {{ }} {% %} {# #} { } \x \x41 \u12 \U99999999 \N{x} \"`)), splitWords)

const sources = new Sources([], new Secrets())
const INI = words(
  String.raw`[g] [g:vars] [g:children] [all:children] g all h [ ] : [1:3] [a:c:0] :22 = x= # ; { } ( , 1e9 0x '\U99999999'`,
)
refusesClearly(
  'INI inventories',
  soup([...INI, '\n', '\n']),
  text => readIniInventory(text, 'hosts', new Inventory(), sources),
  { placed: true },
)

const key = fc.constantFrom(...words('all ungrouped g hosts children vars h[1:2] h[2:1] __proto__ constructor'))
const { tree } = fc.letrec(tie => ({
  tree: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, 'g', 1, ['h']),
    fc.dictionary(key, tie('tree'), { maxKeys: 2 }),
  ),
}))
refusesClearly(
  'YAML inventories',
  tree,
  data => {
    const groups = sources.parseYaml(JSON.stringify(data), 'hosts.yml')
    if (isDict(groups)) readYamlInventory(groups, new Inventory())
  },
  { placed: true },
)

const fleet = new Inventory()
readIniInventory('[g]\nh[1:3]\n', 'hosts', fleet, sources)
refusesClearly('host patterns', soup(words('g h1 all * ? [ ] [0] [-1] [1:] [z-a] [! : , & ! ~ ( ) -')), text =>
  matchHosts(fleet, [text], () => undefined),
)

const SELECTOR = soup([...words('a a.b / = == != ! < > , ( ) 1 metadata.name'), ' in ', ' notin '])
const object = { metadata: { name: 'a', labels: { a: '1' } } }
refusesClearly('label selectors', SELECTOR, text => labelMatcher(text)(object))
refusesClearly('field selectors', SELECTOR, text => fieldMatcher(text)(object))
