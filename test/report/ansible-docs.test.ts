import t from 'tap'
import { pageFromDocs } from '../../src/report/ansible-docs.js'
import { modulePage } from '../../src/report/module-page.js'

const paragraphs = docs =>
  modulePage(pageFromDocs('a.b.c', 'c.py', docs), [])
    .trim()
    .split('\n\n')

t.test("Ansible's markup becomes Markdown", async t => {
  const cases = {
    'C(a) M(a.b.c) P(a.b.c#lookup) E(HOME) RV(id)': '`a` `a.b.c` `a.b.c` `HOME` `id`',
    'O(a.b.c#module:state=absent) O(ignore:x) V(f(x\\))': '`state=absent` `x` `f(x)`',
    'I(a) B(b) U(https://a.test) R(this,that)': '*a* **b** https://a.test this',
    'L(one, two,https://a.test) and\n  URL(s)': '[one, two](https://a.test) and URL(s)',
  }
  for (const [description, expected] of Object.entries(cases))
    t.equal(paragraphs({ doc: { description } })[2], expected)
})

t.test('options, results and notes keep their parts, however laxly they are written', async t => {
  const doc = {
    short_description: 'Keep it.',
    deprecated: { why: 'It is old.', alternative: 'Use M(a.b.d).' },
    requirements: ['python >= 3', 'lxml'],
    attributes: { check_mode: { support: 'none' } },
    options: {
      state: { choices: { on: 'Started.', off: ['Stopped.'] }, default: 'on' },
      rules: {
        type: 'list',
        elements: 'dict',
        aliases: 'rule',
        suboptions: { size: { type: 'bytes', required: true } },
      },
      bare: null,
    },
  }
  t.strictSame(paragraphs({ doc, returns: { it: { description: ['All.'], contains: { id: 'A number.' } } } }), [
    '## a.b.c',
    'Keep it.',
    'Deprecated: It is old. Use `a.b.d`.',
    'It needs python >= 3; lxml.',
    'It does not support check mode.',
    "It is not one of trueup's own: c.py",
    'Arguments:',
    [
      '- `state` (on | off; default "on"): `on`: Started. `off`: Stopped.',
      '- `rules` (list of dict; or rule): ',
      '  - `size` (bytes; required): ',
      '- `bare` (str): ',
    ].join('\n'),
    'Returns:',
    '- `it`: All.\n- `it.id`: A number.',
  ])
  t.strictSame(paragraphs(null), ['## a.b.c', 'It has no documentation.', "It is not one of trueup's own: c.py"])
})
