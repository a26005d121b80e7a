import t from 'tap'
import { parseQuery } from '../../src/templating/json-query/parse.js'
import { readJsonValue } from '../../src/values/json-reader.js'
import { writeJsonValue } from '../../src/values/json-writer.js'

const DATA = '{"pods": [{"name": "a", "ports": [80, null]}, {"name": "b", "ports": []}], "a b": {"2": 1.0, "1": 0}}'
const search = query => writeJsonValue(parseQuery(query)(readJsonValue(DATA, 'data')))

t.test("results are those of Python's jmespath", async t => {
  for (const [query, expected] of [
    ['pods[*].name | [0]', '"a"'],
    ['pods[*].ports[0]', '[80]'],
    ['pods[].ports[]', '[80]'],
    ["pods[?name != 'a' && !ports].{n: name}", '[{"n": "b"}]'],
    ['pods[::-1].name', '["b", "a"]'],
    ['pods[0].ports[:2]', '[80]'],
    ['pods[*].ports | [0][:2]', '[80, null]'],
    ['"a b".*', '[1.0, 0]'],
    ['missing || `12345678901234567890`', '12345678901234567890'],
    ['max_by(pods, &name).[name, length(ports) < `1`]', '["b", true]'],
  ])
    t.equal(search(query), expected, query)
})

t.test('what is not JMESPath is refused', async t => {
  for (const query of ['', 'a.', '*.', '[ ]', '[-]', 'a[1:2:3:4]', 'a = b', "'a", '{a}', 'f(a', '"f"(a)', '&a'])
    t.throws(() => search(query), /invalid JMESPath/, query)
})
